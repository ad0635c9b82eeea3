#pragma once

#include "app/live/channel.h"
#include "app/live/receiver.h"
#include "app/live/recording_file.h"
#include "model/trace/mailbox.h"

#include <thread>

namespace layerline::live {

// What a span takes in memory, with its share of the indexes and of the statistics' working room.
constexpr std::uint64_t bytesPerSpan = 36;
constexpr std::uint64_t bytesPerSample = 20;
constexpr std::uint64_t defaultMemoryLimit = std::uint64_t{1} << 30;

struct CaptureOptions {
    ChannelOptions channel;
    relay::CounterSelection counters;
    // Past this the oldest inferences leave the snapshots, though not the recording.
    std::uint64_t memoryLimit = defaultMemoryLimit;
};

enum class Phase : std::uint8_t { Connecting, Connected, Reconnecting, Ended };

struct CaptureStatus {
    Phase phase = Phase::Connecting;
    // Why the link is down; once ended, why there never was one. The message starts with the target.
    std::optional<Refusal> failure;
    Totals totals;
    std::uint64_t inferences = 0;
    std::uint64_t evictedInferences = 0;
    bool hasLostData = false; // In the relay, or in Arm NN before it.
    double inferencesPerSecond = 0;
    double bytesPerSecond = 0;
};

// A live connection, on a thread of its own: it records all that arrives, and publishes snapshots of it. A link that
// breaks is made again, until the capture is stopped.
class Capture
{
public:
    Capture(CaptureOptions options, std::shared_ptr<RecordingFile> recording);
    // Ends at once, and closes the recording.
    ~Capture();

    CaptureStatus status() const;
    // Null if there is no new one. The last, which is there once the phase is Ended, is complete.
    TracePtr takeSnapshot() { return m_mailbox.take(); }
    void selectCounters(const relay::CounterSelection &selection);
    // Ends once all that the relay holds has arrived. It does not wait.
    void stop();
    // Ends without that.
    void abort() { m_thread.request_stop(); }

private:
    class Worker;

    Mailbox m_mailbox;
    mutable std::mutex m_mutex; // For the next three.
    CaptureStatus m_status;
    std::optional<relay::CounterSelection> m_newSelection;
    bool m_isStopping = false;
    std::jthread m_thread;
};

} // namespace layerline::live
