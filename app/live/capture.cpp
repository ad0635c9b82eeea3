#include "app/live/capture.h"

#include "decoder/formats/llcap/player.h"
#include "model/base/text.h"

#include <fmt/format.h>

#include "model/base/parsing.h"
#include "model/statistics/whole_run.h"

namespace layerline::live {
namespace {

using namespace std::chrono_literals;
using relay::Clock;

constexpr auto snapshotPeriod = 40ms;
constexpr auto writePeriod = 400ms;
constexpr auto ratePeriod = 1s;
constexpr auto slice = 20ms;
// The relay sends a heartbeat every second.
constexpr auto silenceTime = 15s;

} // namespace

class Capture::Worker
{
public:
    Worker(Capture &capture, CaptureOptions options, std::shared_ptr<RecordingFile> recording, std::stop_token abort)
        : m_capture(capture),
          m_options(std::move(options)),
          m_recording(std::move(recording)),
          m_abort(std::move(abort)),
          m_receiver([this](const llcap::Record &record) { take(record); }, m_options.counters)
    {
    }

    void run()
    {
        for (Clock::duration delay{};; delay = std::clamp<Clock::duration>(2 * delay, 250ms, 4s)) {
            for (const auto until = Clock::now() + delay; Clock::now() < until && !m_abort.stop_requested();)
                std::this_thread::sleep_for(slice);
            if (m_abort.stop_requested())
                break;
            m_receiver.beginConnection();
            const Status status =
                Channel::open(m_options.channel, m_abort).and_then([&](Channel channel) { return receive(channel); });
            if (status || m_abort.stop_requested())
                break;
            m_status.failure = Refusal{m_options.channel.target.text() + ": " + status.error().message};
            if (m_status.phase == Phase::Connecting || contains(status.error().message, loginCancelled))
                break;
            if (m_receiver.isAttached())
                delay = {};
            publish();
            m_recording->flush();
            m_status.inferencesPerSecond = m_status.bytesPerSecond = 0;
            if (enter(Phase::Reconnecting))
                break;
        }
        finish();
    }

private:
    // Returns once it is asked to, or with the reason why the link broke.
    Status receive(Channel &channel)
    {
        Buffer room(std::size_t{1} << 20);
        Clock::time_point lastHeard = Clock::now();
        bool isCatchingUp = false;
        while (!m_abort.stop_requested()) {
            becomesReady(channel.socket(), Readiness::ToReceive, slice);
            // Taken before the read, so that time for which this process was stopped is not the relay's silence.
            const Clock::time_point now = Clock::now();
            const std::optional<Bytes> bytes = receiveSome(channel.socket(), room);
            if (!bytes)
                return tl::unexpected(channel.whyClosed());
            if (!bytes->empty())
                lastHeard = Clock::now();
            else if (now - lastHeard > silenceTime)
                return refuse("The relay does not answer. Check the device, and the link to it.");
            try {
                m_receiver.feed(*bytes);
            } catch (const relay::LinkError &error) {
                return refuse(error.what());
            }
            if (m_receiver.isAttached()) {
                m_status.failure.reset();
                if (enter(Phase::Connected) && !std::exchange(isCatchingUp, true))
                    m_receiver.askToCatchUp();
            }
            keepTime();
            sendFrom(channel.socket(), m_receiver.outbox());
            if (m_receiver.hasCaughtUp())
                break;
        }
        return {};
    }

    void take(const llcap::Record &record)
    {
        m_recording->add(record);
        decode([&] { m_player.play(record); });
        m_hasNews = true;
    }

    // Past a limit of the trace the view stands still, and the recording goes on.
    template <typename Work>
    void decode(Work work)
    {
        try {
            if (!m_hasHitLimit)
                work();
        } catch (const LimitExceeded &limit) {
            m_hasHitLimit = true;
            m_builder.problems().report(problem::limit, std::nullopt,
                                        fmt::format("{} The rest is only recorded.", limit.what()));
        }
    }

    void keepTime()
    {
        const Clock::time_point now = Clock::now();
        if (m_hasNews && now >= m_snapshotDue) {
            publish();
            // Never over a third of the time, however dear snapshots get.
            m_snapshotDue = now + std::max<Clock::duration>(snapshotPeriod, 3 * (Clock::now() - now));
        }
        if (now >= m_writeDue) {
            m_recording->flush();
            m_writeDue = now + writePeriod;
        }
        if (const std::chrono::duration<double> elapsed = now - m_rateStart; elapsed >= ratePeriod) {
            const auto rate = [&](std::uint64_t total, std::uint64_t &before) {
                return static_cast<double>(total - std::exchange(before, total)) / elapsed.count();
            };
            m_status.inferencesPerSecond = rate(m_status.inferences, m_inferencesAtRateStart);
            m_status.bytesPerSecond = rate(m_receiver.totals().bytes, m_bytesAtRateStart);
            m_rateStart = now;
            m_receiver.sendHeartbeat();
        }
    }

    void publish()
    {
        if (!m_hasNews)
            return;
        take(llcap::Pause{});
        m_hasNews = false;
        decode([&] { evict(); });
        handOver(m_builder.snapshot());
    }

    // It costs what is kept, so a quarter goes at a time.
    void evict()
    {
        const std::uint64_t spanBytes = m_builder.spanCount() * bytesPerSpan;
        const std::uint64_t sampleBytes = m_builder.sampleCount() * bytesPerSample;
        if (spanBytes + sampleBytes <= m_options.memoryLimit)
            return;
        const std::uint64_t surplus = spanBytes + sampleBytes - m_options.memoryLimit / 4 * 3;
        // An idle application sends samples and nothing else.
        const bool areSpans = spanBytes > sampleBytes;
        if (areSpans)
            evictKeepingTimes(m_builder, surplus / bytesPerSpan);
        else
            m_builder.evictOldestSamples(
                std::min(1.0, static_cast<double>(surplus) / static_cast<double>(sampleBytes)));
        m_builder.addNote(fmt::format("The oldest {} have left this view, to keep it within {} MiB. The recording has "
                                      "them all.",
                                      areSpans ? "inferences" : "counter samples",
                                      formatCount(m_options.memoryLimit >> 20)));
    }

    void handOver(TracePtr trace)
    {
        m_status.inferences = m_status.evictedInferences = 0;
        for (const Network &network : trace->networks) {
            m_status.inferences += network.inferences.endRow();
            m_status.evictedInferences += network.inferences.firstRow();
        }
        m_status.hasLostData = std::ranges::count(trace->problems, problem::lostData, &Problem::kind) > 0;
        m_capture.m_mailbox.put(std::move(trace));
    }

    void finish()
    {
        if (m_status.phase == Phase::Reconnecting) {
            m_receiver.abandonProcesses("The link was down when recording stopped, so the last data of a process is "
                                        "missing.");
        }
        if (m_status.phase != Phase::Connecting)
            m_status.failure.reset();
        m_recording->close();
        decode([&] { m_player.finish(); });
        handOver(m_builder.finish());
        m_status.inferencesPerSecond = m_status.bytesPerSecond = 0;
        enter(Phase::Ended);
    }

    // Shares the status and takes the requests. Returns whether the capture is to stop.
    bool enter(Phase phase)
    {
        m_status.phase = phase;
        m_status.totals = m_receiver.totals();
        const std::scoped_lock lock(m_capture.m_mutex);
        m_capture.m_status = m_status;
        if (const auto selection = std::exchange(m_capture.m_newSelection, std::nullopt))
            m_receiver.select(*selection);
        return m_capture.m_isStopping;
    }

    Capture &m_capture;
    CaptureOptions m_options;
    std::shared_ptr<RecordingFile> m_recording;
    std::stop_token m_abort;
    TraceBuilder m_builder;
    llcap::Player m_player{m_builder};
    Receiver m_receiver;
    CaptureStatus m_status;
    bool m_hasNews = false;
    bool m_hasHitLimit = false;
    Clock::time_point m_snapshotDue;
    Clock::time_point m_writeDue;
    Clock::time_point m_rateStart = Clock::now();
    std::uint64_t m_inferencesAtRateStart = 0;
    std::uint64_t m_bytesAtRateStart = 0;
};

Capture::Capture(CaptureOptions options, std::shared_ptr<RecordingFile> recording)
    : m_thread([this, options = std::move(options), recording = std::move(recording)](std::stop_token abort) mutable {
          Worker(*this, std::move(options), std::move(recording), std::move(abort)).run();
      })
{
}

Capture::~Capture() = default;

CaptureStatus Capture::status() const
{
    const std::scoped_lock lock(m_mutex);
    return m_status;
}

void Capture::selectCounters(const relay::CounterSelection &selection)
{
    const std::scoped_lock lock(m_mutex);
    m_newSelection = selection;
}

void Capture::stop()
{
    const std::scoped_lock lock(m_mutex);
    m_isStopping = true;
    if (m_status.phase != Phase::Connected)
        abort();
}

} // namespace layerline::live
