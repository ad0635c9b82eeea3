#pragma once

class QComboBox;

namespace layerline {

class SelectionState;

// Shows and sets whether the tables speak of all inferences, the chosen one or the chosen range.
QComboBox *makeScopeBox(SelectionState &state);

} // namespace layerline
