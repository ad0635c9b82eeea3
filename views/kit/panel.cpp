#include "views/kit/panel.h"

#include "views/kit/strings.h"
#include "views/kit/theme.h"

#include <QContextMenuEvent>
#include <QEvent>
#include <QHBoxLayout>
#include <QLabel>
#include <QPainter>
#include <QStackedLayout>
#include <QToolButton>
#include <QToolTip>

namespace layerline {
namespace {

class ElidingLabel : public QLabel
{
public:
    using QLabel::QLabel;
    QSize minimumSizeHint() const override { return {0, QLabel::minimumSizeHint().height()}; }

protected:
    void paintEvent(QPaintEvent *) override
    {
        // A stump of a few letters says nothing.
        if (width() < std::min(sizeHint().width(), 8 * fontMetrics().height()))
            return;
        QPainter painter(this);
        painter.setPen(theme().mutedText);
        painter.drawText(contentsRect(), Qt::AlignVCenter,
                         fontMetrics().elidedText(text(), Qt::ElideRight, contentsRect().width()));
    }

    bool event(QEvent *event) override
    {
        if (event->type() == QEvent::ToolTip)
            setToolTip(sizeHint().width() > width() ? tooltip(text()) : QString());
        return QLabel::event(event);
    }
};

} // namespace

QWidget *makePage(QWidget *focused)
{
    auto *page = new QWidget;
    page->setObjectName("page");
    page->setFocusProxy(focused);
    return page;
}

QLabel *makeLabel(const QString &text, const char *role)
{
    auto *label = new QLabel;
    label->setTextFormat(Qt::PlainText);
    label->setText(text);
    label->setProperty("role", role);
    return label;
}

QLabel *makeElidingLabel(const QString &text)
{
    auto *label = new ElidingLabel;
    label->setTextFormat(Qt::PlainText);
    label->setText(text);
    return label;
}

Panel::Panel(const QString &title)
    : m_header(new QWidget(this)),
      m_tools(new QHBoxLayout(m_header)),
      m_subtitle(makeElidingLabel()),
      m_emptyText(makeLabel({}, "empty")),
      m_pages(new QStackedLayout(this))
{
    setObjectName(title);
    setWindowTitle(title);
    setAccessibleName(title);
    m_tools->setContentsMargins(0, 0, 0, 0);
    m_tools->setSpacing(4);
    m_tools->addWidget(m_subtitle, 1);
    m_emptyText->setAlignment(Qt::AlignCenter);
    m_emptyText->setWordWrap(true);
    m_emptyText->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Ignored);
    m_pages->addWidget(m_emptyText);
}

QString Panel::emptyText() const
{
    return m_emptyText->text();
}

QString Panel::subtitle() const
{
    return m_subtitle->text();
}

void Panel::setContent(QWidget *content)
{
    content->setAccessibleName(windowTitle());
    m_pages->setCurrentIndex(m_pages->addWidget(content));
    setFocusProxy(content);
}

void Panel::setEmptyText(const QString &text)
{
    m_emptyText->setText(text);
    QWidget *page = text.isEmpty() ? m_pages->widget(1) : m_emptyText;
    if (!page || page == m_pages->currentWidget())
        return;
    // The keys stay with the panel; Qt would pass them to whatever comes next.
    const bool hasKeys = m_pages->currentWidget()->isAncestorOf(window()->focusWidget());
    m_pages->setCurrentWidget(page);
    setFocusProxy(page);
    if (hasKeys)
        page->setFocus();
}

void Panel::setSubtitle(const QString &text)
{
    m_subtitle->setText(text);
}

void Panel::addTool(QWidget *tool)
{
    m_tools->addWidget(tool);
}

QToolButton *Panel::addTool(const QString &iconName, const QString &name, const std::function<void()> &trigger)
{
    auto *button = new QToolButton;
    button->setIcon(icon(iconName));
    button->setObjectName(name);
    button->setToolTip(name);
    button->setAccessibleName(name);
    connect(button, &QToolButton::clicked, this, trigger);
    addTool(button);
    return button;
}

void Panel::invalidate()
{
    m_isStale = !isVisible();
    if (!m_isStale)
        refresh();
}

void Panel::showEvent(QShowEvent *)
{
    if (std::exchange(m_isStale, false))
        refresh();
}

void Panel::contextMenuEvent(QContextMenuEvent *event)
{
    QList<QAction *> own;
    for (const QWidget *widget = event->reason() == QContextMenuEvent::Mouse ? childAt(event->pos()) : focusWidget();
         widget && widget != this; widget = widget->parentWidget())
        own << widget->actions();
    emit menuRequested(own, event->globalPos());
}

void Panel::changeEvent(QEvent *event)
{
    if (event->type() == QEvent::PaletteChange || event->type() == QEvent::StyleChange)
        invalidate();
}

} // namespace layerline
