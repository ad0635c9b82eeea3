#pragma once

#include "app/window/feature.h"

#include <map>

namespace layerline {

// Lists the shortcuts of the menus, and what the mouse does.
void showKeys(QWidget &window, const std::map<MenuName, QMenu *> &menus);

} // namespace layerline
