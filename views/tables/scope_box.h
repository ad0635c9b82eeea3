#pragma once

class QComboBox;

namespace layerline {

class Session;

// Shows and sets whether the tables speak of all inferences, the chosen one or the chosen range.
QComboBox *makeScopeBox(Session &session);

} // namespace layerline
