#pragma once

// When a process's threads were off the CPU, without privileges.

#include "app/relay/entries.h"
#include "app/relay/system_files.h"

#include <map>
#include <memory>

namespace layerline::relay {

// The kernel's record of each switch, of the threads that there are and all that they start.
class SwitchRecorder
{
public:
    // Empty if the kernel refuses, or cannot tell preemption from blocking.
    static std::optional<SwitchRecorder> open(std::uint32_t process);

    // Adds those up to `now`, in order.
    void read(std::int64_t now, Entries &entries);

private:
    // One CPU's.
    struct Ring {
        int descriptor = -1;
        std::shared_ptr<std::uint8_t> mapping;
    };

    bool watch(std::uint32_t thread, std::uint32_t cpu);
    void drain(const Ring &ring, std::uint32_t cpu);

    std::uint32_t m_process = 0;
    std::vector<Descriptor> m_events;
    std::map<std::uint32_t, Ring> m_rings;
    std::optional<std::int64_t> m_lossBegan;
    std::vector<llcap::Entry> m_early; // Read, but later than what other CPUs have shown.
};

// Samples how long each thread has waited for a CPU in all, which any user may read.
class WaitSampler
{
public:
    explicit WaitSampler(std::filesystem::path tasks) : m_tasks(std::move(tasks)) {}

    void read(std::int64_t now, Entries &entries);

private:
    struct Thread {
        SystemFile file;
        std::optional<llcap::Entry> latest;
        bool isLatestSent = false;
    };

    std::filesystem::path m_tasks;
    std::map<std::uint32_t, Thread> m_threads;
};

} // namespace layerline::relay
