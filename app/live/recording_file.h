#pragma once

#include "app/export/llcap_writer.h"
#include "model/platform/files.h"

#include <filesystem>
#include <mutex>

namespace layerline::live {

// An .llcap file that grows as data arrives. It is locked while open, which is how a recording left by a crash is told
// from one in use. One thread may add to it while another saves it. A refusal's message starts with the path.
class RecordingFile
{
public:
    // Where there is a recording already, this one is NAME.1.llcap or the like, beside it.
    static Result<std::shared_ptr<RecordingFile>> create(const std::filesystem::path &path, bool isPrivate = false);
    // Takes over a recording that nothing has open, so as to save or remove it. Null if it is in use.
    static std::shared_ptr<RecordingFile> claim(const std::filesystem::path &path);
    // Removes the file if it was created here and never written.
    ~RecordingFile();

    void add(const llcap::Record &record);
    // Hands what was added to the system, after which it survives this program.
    void flush();
    void close();

    // Gives `path` all that was added so far, as a closed recording that nothing changes afterwards. Recording carries
    // on. One that has ended is moved, if it can be; any other is copied.
    Status saveAs(const std::filesystem::path &path);
    // Whether a process has sent anything since.
    bool hasUnsavedData() const;
    void remove();

    const std::filesystem::path &path() const { return m_path; }
    std::uint64_t size() const;
    // Set once a write has failed. Nothing more is written then, so the file stays readable up to that point.
    std::optional<Refusal> failure() const;

private:
    RecordingFile(File file, std::filesystem::path path, bool isNew);
    void writeBlock(bool isLast);

    Status copyTo(const std::filesystem::path &path, std::uint64_t size, Bytes ending) const;

    const std::filesystem::path m_path;
    const bool m_isNew;
    mutable std::mutex m_mutex; // For the next seven.
    llcap::BlockWriter m_writer;
    File m_file;
    std::uint64_t m_size = 0;
    std::optional<Refusal> m_failure;
    bool m_isClosed = false;
    bool m_hasUnsavedData = false;
    bool m_wasMoved = false;
};

} // namespace layerline::live
