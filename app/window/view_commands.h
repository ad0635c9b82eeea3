#pragma once

// The commands that move about in a capture and arrange its views, with their keys.

#include "app/window/feature.h"

#include <map>

namespace layerline {

class SearchBox;
class Workspace;

void addViewCommands(Shell &shell, Workspace &workspace, SearchBox &search, const std::map<MenuName, QMenu *> &menus);
void addPictureMenu(Shell &shell, Workspace &workspace);

// As PNG, atomically, and never over the open capture.
Status savePicture(const Shell &shell, QWidget &widget, const std::filesystem::path &path);

} // namespace layerline
