#include "app/relay/switches.h"

#include "model/base/parsing.h"

#include <array>
#include <atomic>
#include <bit>
#include <cstring>
#include <linux/perf_event.h>
#include <ranges>
#include <set>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

namespace layerline::relay {
namespace {

// Room for 5,000 switches, within what any user may lock for each CPU.
constexpr std::size_t ringBytes = std::size_t{128} << 10;
constexpr std::size_t mostThreads = 512;

// With the sample type below.
struct SwitchRecord {
    perf_event_header header;
    std::uint32_t process;
    std::uint32_t thread;
    std::int64_t time;
};

// A thread's last switch is not recorded: its events are gone by then.
struct ExitRecord {
    perf_event_header header;
    std::uint32_t process;
    std::uint32_t parentProcess;
    std::uint32_t thread;
    std::uint32_t parentThread;
    std::int64_t time;
};

// Records are made of whole words, and may wrap around. What is not yet written reads as zeros.
template <typename Record>
Record recordAt(const std::uint8_t *ring, std::uint64_t position, std::uint64_t head)
{
    std::array<std::uint64_t, sizeof(Record) / 8> words{};
    for (std::size_t at = 0; at < words.size() && position + 8 * at < head; ++at)
        std::memcpy(&words[at], ring + (position + 8 * at) % ringBytes, 8);
    return std::bit_cast<Record>(words);
}

bool tellsPreemptionApart()
{
    utsname system{};
    ::uname(&system);
    std::string_view release = system.release;
    const int major = leadingNumber<int>(takeUntil(release, ".")).value_or(0);
    return std::pair(major, leadingNumber<int>(release).value_or(0)) >= std::pair(4, 17);
}

std::size_t pageBytes()
{
    return static_cast<std::size_t>(::sysconf(_SC_PAGESIZE));
}

} // namespace

std::optional<SwitchRecorder> SwitchRecorder::open(std::uint32_t process)
{
    if (!tellsPreemptionApart())
        return std::nullopt;
    SwitchRecorder recorder;
    recorder.m_process = process;
    std::set<std::uint32_t> watched;
    // A thread may start another before it is watched itself. One that is watched twice only repeats its records.
    for (int pass = 0; pass < 2; ++pass) {
        for (const auto &[thread, folder] : numberedEntries("/proc/" + std::to_string(process) + "/task")) {
            if (!watched.insert(thread).second)
                continue;
            for (std::uint32_t cpu = 0; std::cmp_less(cpu, ::sysconf(_SC_NPROCESSORS_CONF)); ++cpu) {
                if (watched.size() > mostThreads || !recorder.watch(thread, cpu))
                    return std::nullopt;
            }
        }
    }
    return recorder.m_rings.empty() ? std::nullopt : std::optional(std::move(recorder));
}

// Only an event that is bound to a CPU is passed on to new threads.
bool SwitchRecorder::watch(std::uint32_t thread, std::uint32_t cpu)
{
    perf_event_attr event{.type = PERF_TYPE_SOFTWARE, .size = sizeof(event), .config = PERF_COUNT_SW_DUMMY};
    event.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME;
    event.inherit = event.exclude_kernel = event.exclude_hv = event.sample_id_all = event.context_switch = event.task =
        event.use_clockid = 1;
    event.clockid = CLOCK_MONOTONIC_RAW;
    Descriptor descriptor(
        static_cast<int>(::syscall(SYS_perf_event_open, &event, thread, cpu, -1, PERF_FLAG_FD_CLOEXEC)));
    // The thread has ended, or the CPU is off.
    if (!descriptor)
        return errno == ESRCH || errno == ENODEV;
    if (const auto ring = m_rings.find(cpu); ring != m_rings.end()) {
        if (::ioctl(descriptor.get(), PERF_EVENT_IOC_SET_OUTPUT, ring->second.descriptor) != 0)
            return false;
    } else {
        void *mapping =
            ::mmap(nullptr, pageBytes() + ringBytes, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor.get(), 0);
        if (mapping == MAP_FAILED)
            return false;
        m_rings[cpu] = {descriptor.get(), {static_cast<std::uint8_t *>(mapping), [](std::uint8_t *start) {
                                               ::munmap(start, pageBytes() + ringBytes);
                                           }}};
    }
    m_events.push_back(std::move(descriptor));
    return true;
}

void SwitchRecorder::drain(const Ring &ring, std::uint32_t cpu)
{
    auto &page = *reinterpret_cast<perf_event_mmap_page *>(ring.mapping.get());
    const std::uint8_t *data = ring.mapping.get() + pageBytes();
    const std::uint64_t head = std::atomic_ref(page.data_head).load(std::memory_order_acquire);
    // The kernel says what it lost only with its next record.
    const bool isFull = head - page.data_tail + 2 * sizeof(SwitchRecord) > ringBytes;
    for (std::uint64_t tail = page.data_tail; tail < head;) {
        const auto record = recordAt<SwitchRecord>(data, tail, head);
        if (record.header.type == PERF_RECORD_EXIT && record.process == m_process) {
            const auto ended = recordAt<ExitRecord>(data, tail, head);
            m_early.push_back({ended.time, cpu, ended.thread, EntryKind::Exited});
        }
        tail += std::max<std::size_t>(record.header.size, 8);
        if (record.header.type != PERF_RECORD_SWITCH || record.process != m_process)
            continue;
        const EntryKind kind = (record.header.misc & PERF_RECORD_MISC_SWITCH_OUT) == 0           ? EntryKind::Running
                               : (record.header.misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT) != 0 ? EntryKind::Preempted
                                                                                                 : EntryKind::Blocked;
        m_early.push_back({record.time, cpu, record.thread, kind});
    }
    if (isFull && !m_early.empty())
        m_lossBegan = std::min(m_lossBegan.value_or(m_early.back().time), m_early.back().time);
    std::atomic_ref(page.data_tail).store(head, std::memory_order_release);
}

void SwitchRecorder::read(std::int64_t now, Entries &entries)
{
    for (const auto &[cpu, ring] : m_rings)
        drain(ring, cpu);
    std::ranges::stable_sort(m_early, {}, &llcap::Entry::time);
    const auto late = std::ranges::upper_bound(m_early, m_lossBegan.value_or(now), {}, &llcap::Entry::time);
    for (const llcap::Entry &entry : std::span(m_early.begin(), late))
        entries.push_back({entry});
    // With one CPU's switches missing, the others' would mislead.
    m_early.erase(m_early.begin(), m_lossBegan ? m_early.end() : late);
    if (const std::optional<std::int64_t> time = std::exchange(m_lossBegan, std::nullopt))
        entries.push_back({{.time = *time, .kind = EntryKind::Lost}});
}

void WaitSampler::read(std::int64_t now, Entries &entries)
{
    std::map<std::uint32_t, Thread> threads;
    const auto tasks = numberedEntries(m_tasks);
    for (const auto &[id, folder] : tasks | std::views::take(mostThreads)) {
        auto known = m_threads.extract(id);
        Thread &thread =
            threads.emplace(id, known ? std::move(known.mapped()) : Thread{SystemFile(folder / "schedstat")})
                .first->second;
        // A kernel that keeps no such count has zeros, even for how often the thread has run.
        const std::optional<std::int64_t> waited = thread.file.number(1);
        if (!waited || (waited == 0 && thread.file.number(2) <= 0))
            continue;
        const llcap::Entry sample{now, *waited, id, EntryKind::Waited};
        const bool isNews = !thread.latest || thread.latest->value != *waited;
        // The sample before a change says how early it can have been.
        if (isNews && thread.latest && !thread.isLatestSent)
            entries.push_back({*thread.latest});
        if (isNews)
            entries.push_back({sample});
        thread.latest = sample;
        thread.isLatestSent = isNews;
    }
    m_threads = std::move(threads);
}

} // namespace layerline::relay
