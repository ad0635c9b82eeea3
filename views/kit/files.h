#pragma once

#include <QMimeData>
#include <QUrl>

#include <filesystem>
#include <vector>

namespace layerline {

// Of a drag or a drop.
inline std::vector<std::filesystem::path> localFiles(const QMimeData &data)
{
    std::vector<std::filesystem::path> paths;
    for (const QUrl &url : data.urls()) {
        if (url.isLocalFile())
            paths.emplace_back(url.toLocalFile().toStdString());
    }
    return paths;
}

} // namespace layerline
