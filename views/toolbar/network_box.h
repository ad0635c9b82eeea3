#pragma once

#include "views/state/session.h"

#include <QComboBox>

namespace layerline {

// Shows and chooses the selected network.
class NetworkBox : public QComboBox
{
public:
    explicit NetworkBox(Session &session);

private:
    void refresh();

    Session &m_session;
};

} // namespace layerline
