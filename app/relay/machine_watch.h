#pragma once

#include "app/relay/backlog.h"
#include "app/relay/sensors.h"
#include "app/relay/switches.h"

namespace layerline::relay {

// Records the machine beside one application, on the clock of its stream.
class MachineWatch
{
public:
    // `root` holds sys and proc.
    MachineWatch(Backlog &backlog, std::uint32_t process, bool isLikelyOnRawClock,
                 const std::filesystem::path &root = "/");

    // An event that has just arrived tells which clock the stream is on. Until then all is held back.
    void noteEventTime(std::int64_t time);

    // How long it may be until the next sample().
    std::chrono::milliseconds period() const;
    void sample();
    void flush();
    void finish();

private:
    void read(std::int64_t now);

    Backlog &m_backlog;
    std::optional<ProcessKey> m_key;
    std::filesystem::path m_tasks;
    std::optional<SwitchRecorder> m_switches;
    WaitSampler m_waits; // Where there is no such recorder.
    Sensors m_sensors;
    bool m_isOnRawClock;
    bool m_isClockKnown = false;
    Entries m_entries;
    std::int64_t m_due = 0;
    std::int64_t m_sendDue = 0;
    std::map<std::uint32_t, std::int64_t> m_namesDue; // By thread.
};

} // namespace layerline::relay
