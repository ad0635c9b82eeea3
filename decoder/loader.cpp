#include "decoder/loader.h"

#include "decoder/io/file_source.h"
#include "decoder/io/memory_watch.h"

#include <fmt/core.h>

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
        if (m_ending && (!status || !hasContent()))
            status = refuse(fmt::format("{} {}", m_ending->cause, m_ending->advice));
        const std::optional<Problem> &failure = m_source.failure();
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
        Bytes block = m_source.next();
        const Result<std::unique_ptr<Reader>> reader = makeReader(block, m_builder);
        if (!reader)
            return tl::unexpected(reader.error());
        while (!block.empty() && !m_ending) {
            for (std::size_t at = 0; at < block.size(); at += pieceBytes) {
                if (Status status = (*reader)->feed(block.subspan(at, std::min(pieceBytes, block.size() - at)));
                    !status)
                    return status;
            }
            m_offset += block.size();
            if (m_options.onProgress)
                m_options.onProgress(m_source.fractionRead());
            block = m_source.next();
            m_ending = block.empty() ? std::nullopt : reasonToStop();
            if (!block.empty() && !m_ending)
                offerSnapshot(**reader);
        }
        return (*reader)->finish();
    } catch (const LimitExceeded &limit) {
        m_ending = {problem::limit, limit.what(), "Record a smaller one."};
        return {};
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
    void offerSnapshot(Reader &reader)
    {
        const Clock::time_point start = Clock::now();
        if (start < m_snapshotDue)
            return;
        TracePtr snapshot;
        if (m_builder.spanCount() > 0)
            snapshot = m_builder.snapshot();
        else if (m_options.onSnapshot)
            snapshot = reader.preview();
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
    return FileSource::open(path)
        .and_then([&](const auto &source) { return Load(*source, options).run(recognitionBytes); })
        .map_error([&](const Refusal &refusal) { return aboutFile(path, refusal); });
}

Result<TracePtr> loadBytes(Bytes content, std::size_t pieceBytes)
{
    return Load(*FileSource::of(content), {}).run(std::max<std::size_t>(pieceBytes, 1));
}

} // namespace layerline
