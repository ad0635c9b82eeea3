#include "app/window/banners.h"

#include "views/kit/panel.h"
#include "views/kit/theme.h"

#include <QBoxLayout>
#include <QLabel>
#include <QPushButton>
#include <QToolButton>

namespace layerline {
namespace {

// Its own button may be what removes it.
void discard(QWidget *banner)
{
    banner->hide();
    banner->deleteLater();
}

QList<QFrame *> bannersOf(const QWidget &owner)
{
    QList<QFrame *> banners = owner.findChildren<QFrame *>(Qt::FindDirectChildrenOnly);
    banners.removeIf([](const QFrame *banner) { return banner->isHidden(); });
    return banners;
}

} // namespace

Banners::Banners()
{
    auto *layout = new QVBoxLayout(this);
    layout->setContentsMargins(0, 0, 0, 0);
    layout->setSpacing(0);
}

void Banners::set(const QString &key, const QString &text, const QString &button, std::function<void()> run)
{
    for (QFrame *old : bannersOf(*this)) {
        if (old->property("key") == key)
            discard(old);
    }
    if (text.isEmpty())
        return;
    auto *banner = new QFrame;
    banner->setObjectName("banner");
    banner->setProperty("key", key);
    auto *row = new QHBoxLayout(banner);
    row->setContentsMargins(10, 2, 6, 3);
    QLabel *label = makeLabel(text);
    label->setWordWrap(true);
    row->addWidget(label, 1);
    if (!button.isEmpty()) {
        auto *act = new QPushButton(button);
        act->setProperty("role", "link");
        connect(act, &QPushButton::clicked, this, std::move(run));
        row->addWidget(act);
    }
    auto *dismiss = new QToolButton;
    dismiss->setIcon(icon("close"));
    dismiss->setAccessibleName(tr("Dismiss"));
    connect(dismiss, &QToolButton::clicked, banner, [banner] { discard(banner); });
    row->addWidget(dismiss);
    layout()->addWidget(banner);
    banner->show();
}

void Banners::clear()
{
    std::ranges::for_each(bannersOf(*this), discard);
}

QStringList Banners::texts() const
{
    QStringList result;
    for (const QFrame *banner : bannersOf(*this))
        result << banner->findChild<QLabel *>()->text();
    return result;
}

} // namespace layerline
