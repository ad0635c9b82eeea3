#include "app/window/start_page.h"

#include "views/kit/page.h"
#include "views/kit/strings.h"

#include <QAction>
#include <QBoxLayout>
#include <QFileInfo>
#include <QLabel>
#include <QPushButton>

namespace layerline {
namespace {

QLayout *makeMasthead()
{
    auto *logo = new QLabel;
    logo->setPixmap(QIcon(":/icons/layerline.svg").pixmap(QSize(52, 52), logo->devicePixelRatioF()));
    QLabel *name = makeLabel("Layerline");
    QFont font = name->font();
    font.setPointSizeF(font.pointSizeF() * 2.2);
    font.setWeight(QFont::DemiBold);
    name->setFont(font);
    auto *words = new QVBoxLayout;
    words->setSpacing(0);
    words->addWidget(name);
    words->addWidget(makeLabel(StartPage::tr("See where a neural network's time goes."), "muted"));
    auto *masthead = new QHBoxLayout;
    masthead->setSpacing(14);
    masthead->addWidget(logo);
    masthead->addLayout(words, 1);
    return masthead;
}

} // namespace

StartPage::StartPage() : m_error(makeParagraph({}, "error")), m_buttons(new QHBoxLayout), m_recent(new QWidget)
{
    auto *column = new QWidget;
    auto *layout = new QVBoxLayout(column);
    layout->setSpacing(9);
    layout->addLayout(makeMasthead());
    layout->addSpacing(8);
    layout->addWidget(m_error);
    m_buttons->addStretch();
    layout->addLayout(m_buttons);
    layout->addWidget(makeParagraph(
        tr("Or drop a file here: an Arm NN capture or profiler output, a Layerline recording, an atrace, "
           "systrace or Perfetto trace, a LiteRT or ONNX Runtime profile, Chrome trace JSON, or a model."),
        "muted"));
    layout->addWidget(m_recent);
    layout->addSpacing(8);
    layout->addWidget(makeLabel(tr("Record a capture"), "heading"));
    layout->addWidget(makeParagraph(
        tr("Set these before your application creates its Arm NN runtime, run it, and open the file."), "muted"));
    layout->addWidget(makeParagraph("armnn::IRuntime::CreationOptions options;\n"
                                    "options.m_ProfilingOptions.m_EnableProfiling = true;\n"
                                    "options.m_ProfilingOptions.m_TimelineEnabled = true;\n"
                                    "options.m_ProfilingOptions.m_FileOnly = true;\n"
                                    "options.m_ProfilingOptions.m_OutgoingCaptureFile = \"capture.bin\";",
                                    "code"));
    layout->addWidget(makeParagraph(
        tr("To watch it live instead, leave out the last two lines, and connect before it starts."), "muted"));
    auto *recent = new QVBoxLayout(m_recent);
    recent->setContentsMargins(0, 8, 0, 0);
    recent->setSpacing(0);
    m_error->hide();

    showCentred(*this, column);
    setAccessibleName(tr("Start page"));
}

void StartPage::addButton(QAction *action)
{
    auto *button = new QPushButton(action->icon(), action->text().remove('&'));
    button->setObjectName(button->text());
    button->setAutoDefault(true);
    connect(button, &QPushButton::clicked, action, &QAction::trigger);
    m_buttons->insertWidget(m_buttons->count() - 1, button);
    if (!focusProxy())
        setFocusProxy(button);
}

void StartPage::setRecentFiles(const QStringList &paths)
{
    constexpr qsizetype mostShown = 5;
    for (QWidget *old : m_recent->findChildren<QWidget *>(Qt::FindDirectChildrenOnly)) {
        old->hide();
        old->deleteLater();
    }
    m_recent->setVisible(!paths.isEmpty());
    m_recent->layout()->addWidget(makeLabel(tr("Recent"), "heading"));
    for (const QString &path : paths.mid(0, mostShown)) {
        auto *row = new QWidget;
        auto *button = new QPushButton(
            fontMetrics().elidedText(QFileInfo(path).fileName(), Qt::ElideMiddle, pageWidth / 2).replace('&', "&&"));
        button->setProperty("role", "link");
        button->setAutoDefault(true);
        button->setToolTip(tooltip(path));
        connect(button, &QPushButton::clicked, this, [this, path] { emit fileChosen(path); });
        auto *layout = new QHBoxLayout(row);
        layout->setContentsMargins(0, 0, 0, 0);
        layout->addWidget(button);
        layout->addWidget(makeElidingLabel(QFileInfo(path).path()), 1);
        m_recent->layout()->addWidget(row);
    }
}

void StartPage::setError(const QString &message)
{
    m_error->setText(message);
    m_error->setVisible(!message.isEmpty());
}

QString StartPage::error() const
{
    return m_error->text();
}

} // namespace layerline
