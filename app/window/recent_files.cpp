#include "app/window/recent_files.h"

#include <QFileInfo>
#include <QSettings>

namespace layerline {
namespace {

constexpr const char *recentFilesKey = "recentFiles";
constexpr qsizetype mostRecentFiles = 10;

} // namespace

QStringList recentFiles(const QSettings &settings)
{
    return settings.value(recentFilesKey).toStringList();
}

void addRecentFile(QSettings &settings, const std::filesystem::path &path)
{
    QStringList recent = recentFiles(settings);
    recent.prepend(QFileInfo(path).absoluteFilePath());
    recent.removeDuplicates();
    settings.setValue(recentFilesKey, recent.mid(0, mostRecentFiles));
}

} // namespace layerline
