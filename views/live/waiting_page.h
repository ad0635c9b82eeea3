#pragma once

#include "views/live/link_state.h"

#include <QScrollArea>

class QAction;
class QLabel;
class QPushButton;

namespace layerline {

// Stands in for the views until an application has connected, and says how to get one to.
class WaitingPage : public QScrollArea
{
public:
    WaitingPage(QAction &retry, QAction &chooseTarget, QAction &cancel);

    void setState(const LinkState &state);

private:
    QLabel *m_title;
    QLabel *m_error;
    QWidget *m_instructions;
    QPushButton *m_retry;
};

} // namespace layerline
