#pragma once

#include <QStringList>

#include <filesystem>

class QSettings;

namespace layerline {

// Absolute paths, the latest first. One that is missing stays among them: its drive may come back.
QStringList recentFiles(const QSettings &settings);
void addRecentFile(QSettings &settings, const std::filesystem::path &path);

} // namespace layerline
