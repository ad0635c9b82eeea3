#pragma once

#include <QScrollArea>

class QBoxLayout;
class QLabel;

namespace layerline {

// What the window shows with nothing open: the ways in, recent files, how to record, and why a file was refused.
class StartPage : public QScrollArea
{
    Q_OBJECT

public:
    StartPage();

    void addButton(QAction *action);
    void setRecentFiles(const QStringList &paths);
    void setError(const QString &message);
    QString error() const;

signals:
    void fileChosen(const QString &path);

private:
    QLabel *m_error;
    QBoxLayout *m_buttons;
    QWidget *m_recent;
};

} // namespace layerline
