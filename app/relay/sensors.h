#pragma once

#include "app/relay/entries.h"
#include "app/relay/system_files.h"

namespace layerline::relay {

// CPU frequency, temperatures, throttling and one process's memory. What the board lacks is left out.
class Sensors
{
public:
    // `root` holds sys and proc.
    Sensors(const std::filesystem::path &root, std::uint32_t process);

    // Adds what is due and has changed. All is repeated now and then, since the oldest entries may be dropped.
    void read(std::int64_t now, Entries &entries);

private:
    struct Sensor {
        SystemFile file;
        NamedEntry latest;
        std::int64_t period = 0;
        std::int64_t scale = 1;
        int word = 0;
        std::int64_t due = 0;
    };

    void add(const std::filesystem::path &path, EntryKind kind, std::uint32_t subject, std::int64_t period,
             std::string name = {});

    std::vector<Sensor> m_sensors;
};

} // namespace layerline::relay
