#pragma once

#include "decoder/io/reader.h"

#include <functional>

struct archive;

namespace layerline {

// The one file in a zip or tar archive, read without seeking. Folders, empty files and what macOS adds do not count.
class ArchiveMember
{
public:
    static bool isArchive(std::string_view head);

    // `next` gives the archive's next bytes, and none at its end.
    explicit ArchiveMember(std::function<Bytes()> next);
    ArchiveMember(const ArchiveMember &) = delete;
    ~ArchiveMember();

    // Fills the start of the space; with nothing only at the end, or once it has failed.
    std::size_t read(std::span<std::uint8_t> space);
    const std::string &name() const { return m_name; }
    // What the library found wrong.
    const std::optional<std::string> &complaint() const { return m_complaint; }
    // Known only at the end of the first.
    const std::optional<std::string> &secondName() const { return m_secondName; }

private:
    std::optional<std::string> findFile();
    void complain();

    std::function<Bytes()> m_next;
    archive *m_archive;
    bool m_hasEnded = false;
    std::string m_name;
    std::optional<std::string> m_complaint;
    std::optional<std::string> m_secondName;
};

} // namespace layerline
