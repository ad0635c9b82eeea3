#pragma once

#include "views/state/uses.h"

#include <QWidget>

class QAction;
class QHBoxLayout;
class QLabel;
class QStackedLayout;
class QToolButton;

namespace layerline {

// A view with a title, tools and a way to say why it is empty. The window shows it as a dock or as a tab, and puts
// header() beside the title.
class Panel : public QWidget
{
    Q_OBJECT

public:
    explicit Panel(const QString &title);

    bool needsTimeline = false; // The window leaves it out for a capture without one.

    QWidget *header() const { return m_header; }
    // Why there is nothing to show; empty when there is something.
    QString emptyText() const;
    QString subtitle() const;

signals:
    // `own` are the commands of the view under the pointer, which has already selected what is there.
    void menuRequested(const QList<QAction *> &own, QPoint globalPosition);

protected:
    void setContent(QWidget *content);
    void setEmptyText(const QString &text);
    void setSubtitle(const QString &text);
    void addTool(QWidget *tool);
    QToolButton *addTool(const QString &iconName, const QString &name, const std::function<void()> &trigger);

    // Brings the panel up to date. After invalidate() it is called at once if the panel is showing, and otherwise when
    // it next is: a hidden tab costs nothing. A change of theme invalidates too.
    virtual void refresh() {}
    void invalidate();
    template <typename... Owners>
    void refreshWith(const Owners &...owners)
    {
        (connect(&owners, &Owners::changed, this, &Panel::invalidate), ...);
    }

    void showEvent(QShowEvent *event) override;
    void contextMenuEvent(QContextMenuEvent *event) override;
    void changeEvent(QEvent *event) override;

private:
    QWidget *m_header;
    QHBoxLayout *m_tools;
    QLabel *m_subtitle;
    QLabel *m_emptyText;
    QStackedLayout *m_pages;
    bool m_isStale = true;
};

// Holds several widgets on the ground of a view, and passes the keys to one of them.
QWidget *makePage(QWidget *focused);
// A label that never reads its text as markup.
QLabel *makeLabel(const QString &text = {}, const char *role = nullptr);
// One that also shortens its text to fit, instead of asking for room.
QLabel *makeElidingLabel(const QString &text = {});

} // namespace layerline
