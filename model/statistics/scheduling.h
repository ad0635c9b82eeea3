#pragma once

// What the machine's record says of a network's threads.

#include "model/trace/trace.h"

namespace layerline {

// How well a thread's record agrees with the times at which it wrote events, since it can write none off its CPU.
struct Agreement {
    std::size_t known = 0; // The moments for which there is a record.
    std::size_t running = 0;
    std::size_t contrary = 0; // Further from any running than two clocks drift apart.

    void add(const ThreadHistory &thread, Nanoseconds time, Nanoseconds until);
    bool holds() const { return known > 0 && contrary * 10 <= known; }
};

// Some moments at which the thread of an inference wrote an event, from all over the capture.
std::vector<std::pair<TrackId, Nanoseconds>> sampleMoments(const Trace &trace, const Network &network,
                                                           std::size_t inferences);

class Scheduling
{
public:
    Scheduling(const Trace &trace, NetworkId network);

    // The record is on another clock than the spans, and is not used.
    bool isContradicted() const { return m_isContradicted; }

    // Null unless the record covers that time.
    const ThreadHistory *threadOf(TrackId track, TimeRange time) const;

    // The stretches in which it wanted a CPU and had none, each with the CPU that it last had.
    static std::vector<std::pair<TimeRange, CpuId>> lossesIn(const ThreadHistory &thread, TimeRange time);
    // Their sum. From samples, it includes what the samples around that time hold.
    static Nanoseconds waitedIn(const ThreadHistory &thread, TimeRange time);

    struct Pace {
        double speed = 0;
        std::optional<double> hertz;
        CpuId cpu{}; // Where it ran the longest.
    };
    // Of the CPUs that ran the track's thread, while they did.
    std::optional<Pace> paceIn(TrackId track, TimeRange time) const;

    // Adds how long each other thread had the CPUs that this one lost.
    void addTakers(const ThreadHistory &thread, TimeRange time, std::map<Tid, Nanoseconds> &takers) const;

private:
    const Trace &m_trace;
    bool m_isContradicted = false;
};

} // namespace layerline
