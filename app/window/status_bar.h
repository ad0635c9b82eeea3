#pragma once

#include "app/window/file_loader.h"
#include "views/state/open_document.h"

#include <QStatusBar>

class QProgressBar;

namespace layerline {

// The size of the capture, and how far it has loaded.
class StatusBar : public QStatusBar
{
public:
    StatusBar(const OpenDocument &document, FileLoader &loader);

    void showLoading(bool isLoading);

private:
    QWidget *m_loading;
    QProgressBar *m_progress;
};

} // namespace layerline
