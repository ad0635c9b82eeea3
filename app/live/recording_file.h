#pragma once

#include "app/relay/sockets.h"
#include "decoder/llcap/blocks.h"

#include <filesystem>
#include <mutex>

namespace layerline::live {

// An .llcap file that grows as data arrives. It is locked while open, which is how a recording left by a crash is told
// from one in use. One thread adds to it; any may ask about it or move it. A refusal's message starts with the path.
class RecordingFile
{
public:
    // A file that is there already stays as it is until there is something to write.
    static Result<std::shared_ptr<RecordingFile>> create(const std::filesystem::path &path);
    // Takes over a recording that nothing has open, so as to move or remove it. Null if it is in use.
    static std::shared_ptr<RecordingFile> claim(const std::filesystem::path &path);
    // Removes the file if it was created here and never written.
    ~RecordingFile();

    void add(const llcap::Record &record);
    // Hands what was added to the system, after which it survives this program.
    void flush();
    void close();

    // Instant within a file system, and otherwise a copy. Recording carries on in the new place.
    Status moveTo(const std::filesystem::path &path);
    void remove();

    std::filesystem::path path() const;
    std::uint64_t size() const;
    // Set once a write has failed. Nothing more is written then, so the file stays readable up to that point.
    std::optional<Refusal> failure() const;

private:
    RecordingFile(relay::Descriptor file, std::filesystem::path path, bool isNew);
    void writeBlock(bool isLast);
    Status copyTo(const std::filesystem::path &path);

    llcap::BlockWriter m_writer;
    mutable std::mutex m_mutex; // For all below.
    relay::Descriptor m_file;
    std::filesystem::path m_path;
    bool m_isNew;
    std::uint64_t m_size = 0;
    std::optional<Refusal> m_failure;
};

} // namespace layerline::live
