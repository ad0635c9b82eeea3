#pragma once

#include "app/window/feature.h"

namespace layerline {

class Workspace;

void addPictureMenu(Shell &shell, Workspace &workspace);

// As PNG, atomically, and never over a file that is open.
Status savePicture(const Shell &shell, QWidget &widget, const std::filesystem::path &path);

} // namespace layerline
