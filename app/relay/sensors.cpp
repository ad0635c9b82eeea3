#include "app/relay/sensors.h"

#include "model/base/parsing.h"

#include <unistd.h>

namespace layerline::relay {
namespace {

constexpr std::int64_t millisecond = 1'000'000;
constexpr std::int64_t often = 10 * millisecond;
constexpr std::int64_t seldom = 250 * millisecond;
constexpr std::int64_t repeatPeriod = 10'000 * millisecond;

} // namespace

Sensors::Sensors(const std::filesystem::path &root, std::uint32_t process)
{
    for (const auto &[cpu, folder] : numberedEntries(root / "sys/devices/system/cpu", "cpu")) {
        add(folder / "cpufreq/scaling_cur_freq", EntryKind::Frequency, cpu, often);
        add(folder / "cpufreq/scaling_max_freq", EntryKind::FrequencyLimit, cpu, seldom);
        add(folder / "cpufreq/cpuinfo_max_freq", EntryKind::HighestFrequency, cpu, repeatPeriod);
        add(folder / "cpu_capacity", EntryKind::Capacity, cpu, repeatPeriod);
    }
    const std::filesystem::path thermal = root / "sys/class/thermal";
    for (const auto &[zone, folder] : numberedEntries(thermal, "thermal_zone"))
        add(folder / "temp", EntryKind::Temperature, zone, seldom, SystemFile(folder / "type").firstLine());
    for (const auto &[device, folder] : numberedEntries(thermal, "cooling_device")) {
        // Fans, chargers and screens cool without slowing anything.
        const std::string type = SystemFile(folder / "type").firstLine();
        if (contains(type, "freq") || contains(type, "cpu") || contains(type, "gpu") || type == "Processor")
            add(folder / "cur_state", EntryKind::Throttling, device, seldom, type);
    }
    const std::size_t count = m_sensors.size();
    add(root / "proc" / std::to_string(process) / "statm", EntryKind::Memory, process, seldom);
    if (m_sensors.size() > count) {
        m_sensors.back().word = 1;
        m_sensors.back().scale = ::sysconf(_SC_PAGESIZE);
    }
}

void Sensors::add(const std::filesystem::path &path, EntryKind kind, std::uint32_t subject, std::int64_t period,
                  std::string name)
{
    if (::access(path.c_str(), R_OK) == 0)
        m_sensors.push_back(
            {SystemFile(path), {{.time = -repeatPeriod, .subject = subject, .kind = kind}, std::move(name)}, period});
}

void Sensors::read(std::int64_t now, Entries &entries)
{
    // A sensor can sit on a slow bus, and Arm NN loses data while the relay waits. So a turn ends after this long, and
    // no sensor takes over a hundredth of the time.
    constexpr std::int64_t longestTurn = 2 * millisecond;
    const std::int64_t start = readClock();
    std::int64_t spent = 0;
    for (Sensor &sensor : m_sensors) {
        if (now < sensor.due || spent > longestTurn)
            continue;
        const std::optional<std::int64_t> number = sensor.file.number(sensor.word);
        const std::int64_t before = std::exchange(spent, readClock() - start);
        sensor.due = now + std::max(sensor.period, 100 * (spent - before));
        llcap::Entry &latest = sensor.latest.entry;
        // A process that has exited has no memory.
        if (!number || (latest.kind == EntryKind::Memory && number == 0) ||
            (*number * sensor.scale == latest.value && now - latest.time < repeatPeriod))
            continue;
        latest.time = now;
        latest.value = *number * sensor.scale;
        entries.push_back(sensor.latest);
    }
}

} // namespace layerline::relay
