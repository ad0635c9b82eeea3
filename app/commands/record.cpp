#include "app/commands/record.h"

#include "app/live/capture.h"
#include "decoder/loader.h"
#include "model/base/text.h"
#include "model/platform/interruptions.h"

#include <fmt/format.h>

#include <iostream>

namespace layerline {
namespace {

using namespace std::chrono_literals;
using live::Phase;
using relay::Clock;

class Recorder
{
public:
    Recorder(const RecordOptions &options, live::CaptureOptions capture, std::shared_ptr<live::RecordingFile> file)
        : m_options(options), m_file(std::move(file)), m_capture(std::move(capture), m_file)
    {
    }

    ExitCode run()
    {
        for (; m_status.phase != Phase::Ended; std::this_thread::sleep_for(10ms)) {
            follow(m_capture.status());
            if (interruptionCount() > 1)
                m_capture.abort();
            else if (interruptionCount() > 0 || m_failure || m_file->failure() || isTimeUp() ||
                     (m_command && m_command->waitForEnd()))
                m_capture.stop();
        }
        clearProgress();
        return conclude();
    }

private:
    // An earlier recording has the name that was asked for.
    bool isBeside() const { return m_file->path() != m_options.output; }

    bool isTimeUp() const
    {
        return m_start && m_options.seconds &&
               Clock::now() - *m_start >= std::chrono::duration<double>(*m_options.seconds);
    }

    void clearProgress()
    {
        if (std::exchange(m_hasProgressLine, false))
            std::cerr << "\r\x1b[K";
    }

    void say(const std::string &message)
    {
        clearProgress();
        std::cerr << "layerline: " + printable(message) + '\n';
    }

    void follow(live::CaptureStatus status)
    {
        if (status.phase == Phase::Connected && !m_start)
            begin();
        else if (status.phase == Phase::Connected && m_status.phase == Phase::Reconnecting)
            say("Connected again.");
        else if (status.phase == Phase::Reconnecting && m_status.phase != Phase::Reconnecting)
            say(fmt::format("{} Trying again.", status.failure.value_or(Refusal()).message));
        if (status.totals.notice != m_status.totals.notice)
            say(status.totals.notice);
        // The command has the terminal to itself.
        if (!m_command && status.inferences != m_status.inferences && isErrorOutputATerminal()) {
            std::cerr << fmt::format("\r{}, {}\x1b[K", formatCount(status.inferences, "inference"),
                                     formatQuantity(static_cast<double>(m_file->size()), "B"));
            m_hasProgressLine = true;
        }
        m_status = std::move(status);
    }

    void begin()
    {
        m_start = Clock::now();
        if (m_options.command.empty()) {
            say(fmt::format("Listening on {}. Start the application now; Ctrl+C ends the recording.",
                            m_options.target));
            return;
        }
        m_command = Child::start(m_options.command, {});
        if (m_command) {
            m_command->release();
        } else {
            m_failure = live::cannotRun(m_options.command.front());
        }
    }

    // Returns whether it failed.
    bool reportCommand()
    {
        // Ctrl+C has reached it too.
        const std::optional<ChildEnd> end = m_command->waitForEnd(interruptionCount() > 0 ? 500ms : 0ms);
        const std::string &name = m_options.command.front();
        if (!end)
            say(fmt::format("{} is still running, as process {}.", name, m_command->pid()));
        else if (end->exitStatus != 0)
            say(fmt::format("{} exited with status {}.", name, end->exitStatus));
        else if (!end->signal.empty() && interruptionCount() == 0)
            say(fmt::format("{} was ended by signal {}.", name, end->signal));
        return end && (end->exitStatus != 0 || !end->signal.empty()) && interruptionCount() == 0;
    }

    ExitCode conclude()
    {
        const bool hasFailed = m_command && reportCommand();
        if (const std::optional<Refusal> failure = m_failure ? m_failure : m_status.failure)
            return fail(*failure);
        if (const std::optional<Refusal> failure = m_file->failure())
            return fail(
                {failure->message + (m_file->size() > 0 ? " What was recorded until then can be opened." : "")});
        if (m_status.totals.processes == 0) {
            return fail(aboutFile(m_options.output,
                                  {"No application connected, so nothing was written. Set m_EnableProfiling and "
                                   "m_TimelineEnabled but not m_FileOnly in its m_ProfilingOptions, and start it after "
                                   "the recording."}));
        }
        const TracePtr trace = m_capture.takeSnapshot();
        if (hasFailed && m_status.inferences == 0 && trace->spans.size() == 0) {
            m_file->remove();
            return fail(aboutFile(m_options.output, {"The command failed before its first inference, so nothing was "
                                                     "written. Mend that, and record again."}));
        }

        m_earlier.reset();
        if (isBeside() && hasFailed) {
            say(fmt::format("{} is left as it was, since the command failed.", m_options.output.string()));
        } else if (const Status status = isBeside() ? m_file->saveAs(m_options.output) : Status(); !status) {
            return fail({fmt::format("{} The recording is in {}.", status.error().message, m_file->path().string())});
        }
        const std::filesystem::path &written = hasFailed ? m_file->path() : m_options.output;
        printProblems(written, trace->problems);
        std::cout << printable(fmt::format("{}: {} of {} {}, {}", written.string(),
                                           formatCount(m_status.inferences, "inference"), m_status.totals.processes,
                                           m_status.totals.processes == 1 ? "process" : "processes",
                                           formatQuantity(static_cast<double>(m_file->size()), "B")))
                  << '\n';
        return ExitCode::Done;
    }

    const RecordOptions &m_options;
    std::shared_ptr<live::RecordingFile> m_file;
    // Locked, so that nothing else takes its place meanwhile.
    std::shared_ptr<live::RecordingFile> m_earlier =
        isBeside() ? live::RecordingFile::claim(m_options.output) : nullptr;
    live::Capture m_capture;
    live::CaptureStatus m_status;
    std::optional<Clock::time_point> m_start;
    std::unique_ptr<Child> m_command;
    std::optional<Refusal> m_failure;
    bool m_hasProgressLine = false;
};

} // namespace

ExitCode runRecord(const RecordOptions &options)
{
    const Result<live::Target> target = live::Target::parse(options.target);
    if (!target)
        return fail(target.error());
    const auto counters = live::parseCounters(options.counters, options.counterPeriodMilliseconds);
    if (!counters)
        return fail(counters.error());
    surviveSignals();
    const auto file = live::RecordingFile::create(options.output);
    if (!file)
        return fail(file.error());
    // The stream is decoded only to count inferences and to find problems.
    constexpr std::uint64_t memoryLimit = std::uint64_t{16} << 20;
    return Recorder(options,
                    {.channel = {.target = *target, .asksOn = live::AskOn::Terminal},
                     .counters = *counters,
                     .memoryLimit = memoryLimit},
                    *file)
        .run();
}

} // namespace layerline
