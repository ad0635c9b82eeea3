#include "decoder/loader.h"

#include "decoder/io/file_source.h"
#include "decoder/io/memory_watch.h"
#include "model/platform/this_process.h"

#include <fmt/format.h>

#include <chrono>
#include <utility>

namespace layerline {
namespace {

// Why reading stopped before the end of the input.
struct Ending {
    std::string_view kind;
    std::string cause;
    std::string_view advice;
};

// Feeds one input to its reader, and keeps what was read if that has to end early.
class Load
{
public:
    Load(FileSource &source, LoadOptions options) : m_source(source), m_options(std::move(options)) {}

    Result<TracePtr> run(std::size_t pieceBytes)
    {
        Status status = read(pieceBytes);
        m_reader.reset();
        if (m_ending && (!status || !hasContent()))
            status = refuse(fmt::format("{} {}", m_ending->cause, m_ending->advice));
        const std::optional<Problem> &failure = m_failure;
        if (failure && failure->kind == severalFiles)
            return refuse(failure->message);
        if (failure && !status)
            return refuse(failure->message + (failure->kind == problem::limit ? "" : " Copy the file again."));
        if (!status && !m_source.memberName().empty())
            return refuse(m_source.memberName(), status.error().message);
        if (failure)
            m_builder.problems().report(failure->kind, failure->offset, failure->message);
        return status.map([&] { return m_ending ? endedEarly(*m_builder.finish()) : m_builder.finish(); });
    }

private:
    using Clock = std::chrono::steady_clock;

    bool hasContent() const { return m_builder.spanCount() > 0 || m_builder.sampleCount() > 0; }

    Status read(std::size_t pieceBytes)
    try {
        const Bytes head = m_source.next();
        m_failure = m_source.failure();
        Result<std::unique_ptr<Reader>> reader = makeReader(head, m_builder);
        if (!reader)
            return tl::unexpected(reader.error());
        m_reader = std::move(*reader);
        const auto produce = [&](const Later &later) { readFrom(head, pieceBytes, later); };
        // A read from a pipe may block for ever, and then its thread could not be joined.
        if (m_source.fractionRead() && head.size() == recognitionBytes)
            runInTwoStages(m_stop, produce);
        else
            produce([&](const Step &step) {
                if (!m_stop.stop_requested())
                    step();
            });
        return m_status.and_then([&] { return m_ending ? m_reader->finishEarly() : m_reader->finish(); });
    } catch (const LimitExceeded &limit) {
        m_ending = {problem::limit, limit.what(), "Record a smaller one."};
        return {};
    }

    // The first stage, which alone uses the source.
    void readFrom(Bytes block, std::size_t pieceBytes, const Later &later)
    {
        auto *const staged = dynamic_cast<TwoStageReader *>(m_reader.get());
        // A block makes two steps, and one may be in use at each end of the queue.
        if (!staged)
            m_source.keepBlocks(mostWaitingSteps / 2 + 2);
        while (!block.empty() && !m_stop.stop_requested()) {
            for (std::size_t at = 0; at < block.size() && !m_stop.stop_requested(); at += pieceBytes) {
                const Bytes piece = block.subspan(at, std::min(pieceBytes, block.size() - at));
                if (!staged)
                    later([this, piece] { stopOnRefusal(m_reader->feed(piece)); });
                else if (const Status status = staged->scan(piece, later); !status)
                    return later([this, status] { stopOnRefusal(status); });
            }
            const std::optional<double> fraction = m_source.fractionRead();
            const std::size_t size = block.size();
            block = m_stop.stop_requested() ? Bytes() : m_source.next();
            later([this, size, fraction, isLast = block.empty(), failure = m_source.failure()] {
                m_offset += size;
                m_failure = failure;
                if (m_options.onProgress)
                    m_options.onProgress(fraction);
                if (!isLast)
                    betweenBlocks();
            });
        }
    }

    void stopOnRefusal(const Status &status)
    {
        m_status = status;
        if (!status)
            m_stop.request_stop();
    }

    void betweenBlocks()
    {
        m_ending = reasonToStop();
        if (m_ending)
            m_stop.request_stop();
        else
            offerSnapshot();
    }

    TracePtr endedEarly(Trace trace) const
    {
        // To the reader it looked as if the file was cut short.
        std::erase_if(trace.problems, [](const Problem &found) { return found.kind == problem::truncated; });
        trace.problems.push_back({std::string(m_ending->kind), 1, m_offset,
                                  fmt::format("{} The rest was not read. {}", m_ending->cause, m_ending->advice)});
        return std::make_shared<const Trace>(std::move(trace));
    }

    std::optional<Ending> reasonToStop()
    {
        if (m_options.stop.stop_requested())
            return Ending{"cancelled", "Loading was cancelled.", "Open it again to see it all."};
        if (!m_memory)
            m_memory.emplace(m_options.memoryLimit);
        // Statistics take a quarter of what the spans do. A reader that holds everything back has yet to sort it all,
        // and to build the spans.
        if (!m_memory->hasRoomToGrow(hasContent() ? 0.4 : 2))
            return Ending{"out-of-memory", "Memory ran out.", "Close other programs, or record a shorter capture."};
        return std::nullopt;
    }

    // At once and then about 20 times a second, but never for over a fifth of the time: input that is out of order
    // makes snapshots dearer as it grows. One is taken even if nobody watches, so that the memory watch sees its cost.
    void offerSnapshot()
    {
        const Clock::time_point start = Clock::now();
        if (start < m_snapshotDue)
            return;
        TracePtr snapshot;
        if (m_builder.spanCount() > 0)
            snapshot = m_builder.snapshot();
        else if (m_options.onSnapshot)
            snapshot = m_reader->preview();
        if (!snapshot)
            return;
        if (m_options.onSnapshot)
            m_options.onSnapshot(std::move(snapshot));
        const Clock::time_point end = Clock::now();
        m_snapshotDue = end + std::max<Clock::duration>(std::chrono::milliseconds(50), 4 * (end - start));
    }

    FileSource &m_source;
    LoadOptions m_options;
    TraceBuilder m_builder;
    std::unique_ptr<Reader> m_reader;
    std::stop_source m_stop;
    Status m_status;
    std::optional<Problem> m_failure; // The source's, as far as the second stage has come.
    std::optional<MemoryWatch> m_memory;
    ByteOffset m_offset = 0;
    std::optional<Ending> m_ending;
    Clock::time_point m_snapshotDue;
};

} // namespace

Refusal aboutFile(const std::filesystem::path &path, const Refusal &refusal)
{
    return refuse(path, refusal.message).value();
}

Result<TracePtr> loadFile(const std::filesystem::path &path, const LoadOptions &options)
{
    Result<TracePtr> trace = FileSource::open(path).and_then(
        [&](const auto &source) { return Load(*source, options).run(recognitionBytes); });
    // The reader's working room would otherwise add to that of the statistics.
    constexpr std::size_t manySpans = 100'000;
    if (trace && (*trace)->spans.size() > manySpans)
        releaseFreedMemory();
    return trace.map_error([&](const Refusal &refusal) { return aboutFile(path, refusal); });
}

Result<TracePtr> loadBytes(Bytes content, std::size_t pieceBytes)
{
    return Load(*FileSource::of(content), {}).run(std::max<std::size_t>(pieceBytes, 1));
}

} // namespace layerline
