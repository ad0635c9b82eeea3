#include "decoder/loader.h"

#include "decoder/io/memory_watch.h"
#include "decoder/io/read_ahead.h"
#include "decoder/recognition.h"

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

    tl::unexpected<Refusal> refusal() const { return refuse(fmt::format("{} {}", cause, advice)); }
};

Ending outOfMemory()
{
    return {"out-of-memory", "Memory ran out.", "Close other programs, or record a shorter capture."};
}

// Feeds one input to its reader, and keeps what was read if that has to end early.
class Load
{
public:
    explicit Load(LoadOptions options) : m_options(std::move(options)) {}

    void watchMemory() { m_memory.emplace(m_options.memoryLimit); }

    // `next` returns the next block to feed, or an empty one.
    Status read(Bytes head, const std::function<Bytes()> &next)
    {
        try {
            Result<std::unique_ptr<Reader>> reader = makeReader(head, m_builder);
            if (!reader)
                return tl::unexpected(reader.error());
            m_reader = std::move(*reader);
            const Status status = feedAll(next).and_then([&] { return m_reader->finish(); });
            m_reader.reset();
            return m_ending && (!status || !hasContent()) ? m_ending->refusal() : status;
        } catch (const LimitExceeded &limit) {
            m_ending = {problem::limit, limit.what(), "Record a smaller one."};
        } catch (const std::bad_alloc &) {
            // Abseil's tables are unsound once they have failed to grow, even for their destructor.
            [[maybe_unused]] const Reader *abandoned = m_reader.release();
            m_memory.reset();
            m_ending = outOfMemory();
        }
        return hasContent() ? Status() : m_ending->refusal();
    }

    Result<TracePtr> finish(const std::optional<Problem> &sourceFailure)
    {
        m_memory.reset();
        try {
            if (m_isBuilderSound) {
                if (sourceFailure)
                    m_builder.problems().report(sourceFailure->kind, sourceFailure->offset, sourceFailure->message);
                return m_ending ? endedEarly(*m_builder.finish(), m_offset) : m_builder.finish();
            }
        } catch (const std::bad_alloc &) {
            m_ending = outOfMemory();
        }
        if (!m_lastSnapshot)
            return m_ending->refusal();
        return endedEarly(*m_lastSnapshot, m_lastSnapshotOffset);
    }

private:
    using Clock = std::chrono::steady_clock;

    bool hasContent() const { return m_builder.spanCount() > 0 || m_builder.sampleCount() > 0; }

    TracePtr endedEarly(Trace trace, ByteOffset offset) const
    {
        // To the reader it looked as if the file was cut short.
        std::erase_if(trace.problems, [](const Problem &found) { return found.kind == problem::truncated; });
        trace.problems.push_back({std::string(m_ending->kind), 1, offset,
                                  fmt::format("{} The rest was not read. {}", m_ending->cause, m_ending->advice)});
        trace.isComplete = true;
        return std::make_shared<const Trace>(std::move(trace));
    }

    Status feedAll(const std::function<Bytes()> &next)
    {
        for (Bytes block = next(); !block.empty(); block = next()) {
            if (m_offset >= m_nextCheck) {
                m_nextCheck = m_offset + recognitionBytes;
                m_ending = reasonToStop();
                if (m_ending)
                    break;
                offerSnapshot();
            }
            if (Status status = m_reader->feed(block); !status)
                return status;
            m_offset += block.size();
        }
        return {};
    }

    std::optional<Ending> reasonToStop()
    {
        if (m_options.stop.stop_requested())
            return Ending{"cancelled", "Loading was cancelled.", "Open it again to see it all."};
        // Statistics take a quarter of what the spans do. A reader that holds everything back has yet to sort it all,
        // and to build the spans.
        if (m_memory && !m_memory->hasRoomToGrow(hasContent() ? 0.4 : 2))
            return outOfMemory();
        return std::nullopt;
    }

    // At once and then about 20 times a second, but never for over a fifth of the time: input that is out of order
    // makes snapshots dearer as it grows. One is taken even if nobody watches, to fall back on.
    void offerSnapshot()
    {
        const Clock::time_point start = Clock::now();
        if (start < m_snapshotDue)
            return;
        TracePtr snapshot;
        if (m_builder.spanCount() > 0) {
            m_isBuilderSound = false;
            snapshot = m_lastSnapshot = m_builder.snapshot();
            m_isBuilderSound = true;
            m_lastSnapshotOffset = m_offset;
        } else if (m_options.onSnapshot) {
            snapshot = m_reader->preview();
        }
        if (!snapshot)
            return;
        if (m_options.onSnapshot)
            m_options.onSnapshot(std::move(snapshot));
        const Clock::time_point end = Clock::now();
        m_snapshotDue = end + std::max<Clock::duration>(std::chrono::milliseconds(50), 4 * (end - start));
    }

    LoadOptions m_options;
    TraceBuilder m_builder;
    bool m_isBuilderSound = true;
    std::unique_ptr<Reader> m_reader;
    std::optional<MemoryWatch> m_memory;
    ByteOffset m_offset = 0;
    ByteOffset m_nextCheck = recognitionBytes;
    std::optional<Ending> m_ending;
    Clock::time_point m_snapshotDue;
    TracePtr m_lastSnapshot;
    ByteOffset m_lastSnapshotOffset = 0;
};

Result<TracePtr> loadUnnamed(const std::filesystem::path &path, const LoadOptions &options)
try {
    const Result<std::unique_ptr<FileSource>> source = FileSource::open(path);
    if (!source)
        return tl::unexpected(source.error());
    ReadAhead blocks(**source);
    const ReadAhead::Block *block = &blocks.next();
    bool isFirst = true;
    Load load(options);
    load.watchMemory();
    const Status status = load.read(block->bytes, [&] {
        if (!std::exchange(isFirst, false)) {
            if (options.onProgress)
                options.onProgress(block->fractionRead);
            block = &blocks.next();
        }
        return block->bytes;
    });
    if (status)
        return load.finish(block->failure);
    if (!block->failure)
        return tl::unexpected(status.error());
    return refuse(block->failure->message + (block->failure->kind == problem::limit ? "" : " Copy the file again."));
} catch (const std::bad_alloc &) {
    return outOfMemory().refusal();
}

} // namespace

Refusal aboutFile(const std::filesystem::path &path, const Refusal &refusal)
{
    return {fmt::format("{}: {}", path.string(), refusal.message)};
}

Result<TracePtr> loadFile(const std::filesystem::path &path, const LoadOptions &options)
{
    return loadUnnamed(path, options).map_error([&](const Refusal &refusal) { return aboutFile(path, refusal); });
}

Result<TracePtr> loadBytes(Bytes content, std::size_t pieceBytes)
{
    Load load({});
    const Status status = load.read(content.first(std::min(content.size(), recognitionBytes)), [&] {
        const Bytes piece = content.first(std::min(content.size(), pieceBytes));
        content = content.subspan(piece.size());
        return piece;
    });
    return status.and_then([&] { return load.finish(std::nullopt); });
}

} // namespace layerline
