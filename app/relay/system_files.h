#pragma once

#include "app/relay/listening.h"

#include <filesystem>

namespace layerline::relay {

// A small file of sysfs or procfs, kept open to be read again and again.
class SystemFile
{
public:
    explicit SystemFile(const std::filesystem::path &path);

    std::string firstLine() const;
    // That word of the first line, counting from 0.
    std::optional<std::int64_t> number(int word = 0) const;

private:
    Descriptor m_file;
};

// The entries of a folder that are named by the prefix and a number, in order.
std::vector<std::pair<std::uint32_t, std::filesystem::path>> numberedEntries(const std::filesystem::path &folder,
                                                                             std::string_view prefix = {});

} // namespace layerline::relay
