#include "decoder/io/archive_member.h"

#include "model/base/parsing.h"

#include <archive.h>
#include <archive_entry.h>

namespace layerline {

bool ArchiveMember::isArchive(std::string_view head)
{
    using namespace std::string_view_literals;
    const std::string_view tarMagic = head.substr(std::min<std::size_t>(257, head.size()));
    return head.starts_with("PK\x03\x04") || tarMagic.starts_with("ustar\0"sv) || tarMagic.starts_with("ustar  \0"sv);
}

ArchiveMember::ArchiveMember(std::function<Bytes()> next) : m_next(std::move(next)), m_archive(archive_read_new())
{
    archive_read_support_format_tar(m_archive);
    archive_read_support_format_zip_streamable(m_archive);
    const auto pull = [](archive *, void *self, const void **start) -> la_ssize_t {
        const Bytes bytes = static_cast<ArchiveMember *>(self)->m_next();
        *start = bytes.data();
        return std::ssize(bytes);
    };
    if (archive_read_open(m_archive, this, nullptr, pull, nullptr) != ARCHIVE_OK)
        complain();
    const std::optional<std::string> name = m_complaint ? std::nullopt : findFile();
    m_name = name.value_or("");
    m_hasEnded = !name;
}

ArchiveMember::~ArchiveMember()
{
    archive_read_free(m_archive);
}

void ArchiveMember::complain()
{
    const char *text = archive_error_string(m_archive);
    m_complaint = text ? trimmed(text) : "no cause is known";
}

std::optional<std::string> ArchiveMember::findFile()
{
    archive_entry *entry = nullptr;
    int status = ARCHIVE_OK;
    // A name that the locale cannot spell is only a warning.
    while ((status = archive_read_next_header(m_archive, &entry)) == ARCHIVE_OK || status == ARCHIVE_WARN) {
        const char *spelling = archive_entry_pathname(entry);
        std::string name = spelling ? spelling : "a file";
        const std::string_view leaf = std::string_view(name).substr(name.rfind('/') + 1);
        const bool isEmpty = archive_entry_size_is_set(entry) && archive_entry_size(entry) == 0;
        if (archive_entry_filetype(entry) == AE_IFREG && !isEmpty && !leaf.starts_with("._") && leaf != ".DS_Store")
            return name;
    }
    if (status != ARCHIVE_EOF)
        complain();
    return std::nullopt;
}

std::size_t ArchiveMember::read(std::span<std::uint8_t> space)
{
    if (m_hasEnded)
        return 0;
    const la_ssize_t count = archive_read_data(m_archive, space.data(), space.size());
    if (count > 0)
        return count;
    m_hasEnded = true;
    if (count < 0)
        complain();
    else
        m_secondName = findFile();
    return 0;
}

} // namespace layerline
