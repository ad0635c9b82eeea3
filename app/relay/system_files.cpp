#include "app/relay/system_files.h"

#include "model/base/parsing.h"

#include <array>
#include <fcntl.h>
#include <unistd.h>

namespace layerline::relay {

SystemFile::SystemFile(const std::filesystem::path &path)
    : m_file(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK))
{
}

std::string SystemFile::firstLine() const
{
    std::array<char, 128> room{};
    const ssize_t count = m_file ? ::pread(m_file.get(), room.data(), room.size(), 0) : 0;
    std::string_view text(room.data(), std::max<ssize_t>(count, 0));
    return std::string(takeUntil(text, "\n"));
}

std::optional<std::int64_t> SystemFile::number(int word) const
{
    const std::string line = firstLine();
    std::string_view rest = line;
    for (; word > 0; --word)
        takeUntil(rest, " ");
    return leadingNumber<std::int64_t>(rest);
}

std::vector<std::pair<std::uint32_t, std::filesystem::path>> numberedEntries(const std::filesystem::path &folder,
                                                                             std::string_view prefix)
{
    std::vector<std::pair<std::uint32_t, std::filesystem::path>> found;
    std::error_code error;
    for (std::filesystem::directory_iterator entry(folder, error);
         !error && entry != std::filesystem::directory_iterator(); entry.increment(error)) {
        const std::string name = entry->path().filename();
        if (const auto number =
                name.starts_with(prefix) ? parseNumber<std::uint32_t>(name.substr(prefix.size())) : std::nullopt)
            found.emplace_back(*number, entry->path());
    }
    std::ranges::sort(found);
    return found;
}

} // namespace layerline::relay
