#pragma once

#include "views/state/uses.h"

#include <QComboBox>

namespace layerline {

// Shows and chooses the selected network.
class NetworkBox : public QComboBox, public Uses<OpenDocument, SelectionState>
{
public:
    explicit NetworkBox(const Uses &state);

private:
    void refresh();
};

} // namespace layerline
