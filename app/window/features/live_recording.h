#pragma once

#include "app/live/recording_file.h"
#include "app/window/feature.h"

namespace layerline {

// The window's recording until it is saved or discarded. It lies in a folder of Layerline's, where one that nothing
// has open was left by a crash.
class LiveRecording : public QObject
{
public:
    explicit LiveRecording(Shell &shell) : m_shell(shell) {}

    Status begin();
    // Null when there is none.
    const std::shared_ptr<live::RecordingFile> &file() const { return m_file; }
    // Asks where.
    void save();
    // Asks about unsaved data. `finish` is called before saving, to fetch the last of it.
    bool mayDiscard(const std::function<void()> &finish);
    void discard();
    void offerLeftovers();

private:
    QString folder() const;
    std::optional<std::filesystem::path> askWhere();
    bool saveAs(const std::filesystem::path &path);
    void recover(const std::filesystem::path &path);

    Shell &m_shell;
    std::shared_ptr<live::RecordingFile> m_file;
    bool m_isRecovered = false;
};

} // namespace layerline
