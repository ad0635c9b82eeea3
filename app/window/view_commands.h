#pragma once

// The commands that move about in a capture and arrange its views, with their keys.

#include "app/window/feature.h"

#include <map>

namespace layerline {

class SearchBox;
class Workspace;

void addViewCommands(Shell &shell, Workspace &workspace, SearchBox &search, const std::map<MenuName, QMenu *> &menus);

} // namespace layerline
