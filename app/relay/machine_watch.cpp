#include "app/relay/machine_watch.h"

namespace layerline::relay {

using namespace std::chrono_literals;

namespace {

constexpr std::int64_t nanoseconds(std::chrono::nanoseconds time)
{
    return time.count();
}

// How far CLOCK_MONOTONIC is ahead of the raw one. Of a few tries, the one that was interrupted least.
std::int64_t monotonicLead()
{
    std::pair<std::int64_t, std::int64_t> best{std::numeric_limits<std::int64_t>::max(), 0};
    for (int attempt = 0; attempt < 3; ++attempt) {
        const std::int64_t before = readClock();
        const std::int64_t monotonic = readClock(CLOCK_MONOTONIC);
        best = std::min(best, {readClock() - before, monotonic - before});
    }
    return best.second - best.first / 2;
}

} // namespace

MachineWatch::MachineWatch(Backlog &backlog, std::uint32_t process, bool isLikelyOnRawClock,
                           const std::filesystem::path &root)
    : m_backlog(backlog),
      m_tasks(root / "proc" / std::to_string(process) / "task"),
      m_switches(SwitchRecorder::open(process)),
      m_waits(m_tasks),
      m_sensors(root, process),
      m_isOnRawClock(isLikelyOnRawClock)
{
}

void MachineWatch::noteEventTime(std::int64_t time)
{
    if (std::exchange(m_isClockKnown, true) || time < 0)
        return;
    const std::int64_t rawAge = readClock() - time;
    const std::int64_t monotonicAge = readClock(CLOCK_MONOTONIC) - time;
    // No event comes from the future, and the newest is seldom this old. Otherwise the release has to tell.
    if ((rawAge < 0) != (monotonicAge < 0))
        m_isOnRawClock = rawAge >= 0;
    else if (rawAge >= 0 && std::abs(rawAge - monotonicAge) > nanoseconds(100ms))
        m_isOnRawClock = rawAge < monotonicAge;
}

std::chrono::milliseconds MachineWatch::period() const
{
    return m_switches ? 10ms : 5ms;
}

void MachineWatch::sample()
{
    if (const std::int64_t now = readClock(); now >= m_due) {
        m_due = now + nanoseconds(period()) * 9 / 10;
        read(now);
    }
}

void MachineWatch::read(std::int64_t now)
{
    const std::size_t first = m_entries.size();
    if (m_switches)
        m_switches->read(now, m_entries);
    else
        m_waits.read(now, m_entries);
    // A thread takes its own name a moment after it starts.
    for (std::size_t at = first, end = m_entries.size(); at < end; ++at) {
        const std::uint32_t thread = m_entries[at].entry.subject;
        if (std::int64_t &due = m_namesDue[thread]; thread != 0 && now >= due) {
            due = now + nanoseconds(due == 0 ? 100ms : 10s);
            m_entries.push_back({{.time = now, .subject = thread, .kind = EntryKind::Name},
                                 SystemFile(m_tasks / std::to_string(thread) / "comm").firstLine()});
        }
    }
    constexpr std::size_t mostNames = 10'000;
    if (m_namesDue.size() > mostNames)
        m_namesDue.clear();
    m_sensors.read(now, m_entries);

    constexpr std::size_t mostHeld = 20'000;
    if (m_entries.size() < mostHeld && (!m_isClockKnown || now < m_sendDue))
        return;
    // An idle application's record must not crowd its inferences out of the buffer.
    m_sendDue = now + nanoseconds(m_entries.empty() ? 500ms : 50ms);
    m_entries.push_back({{.time = now, .kind = EntryKind::Until}});
    const std::int64_t lead = m_isOnRawClock ? 0 : monotonicLead();
    m_key = m_key ? *m_key : m_backlog.addProcess(StreamKind::Machine);
    Buffer batch;
    for (auto &[entry, text] : m_entries) {
        entry.time += lead;
        entry.textBytes = static_cast<std::uint16_t>(text.size());
        put(batch, entry);
        append(batch, asBytes(text));
        if (batch.size() > maxFrameBytes / 4)
            m_backlog.addUnframed(*m_key, std::exchange(batch, {}));
    }
    m_backlog.addUnframed(*m_key, batch);
    m_entries.clear();
}

void MachineWatch::flush()
{
    m_sendDue = 0;
    read(readClock());
}

void MachineWatch::finish()
{
    flush();
    if (m_key)
        m_backlog.endProcess(*m_key);
}

} // namespace layerline::relay
