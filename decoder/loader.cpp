#include "decoder/loader.h"

#include "decoder/file_source.h"
#include "decoder/formats.h"

#include <fmt/core.h>

#include <chrono>

namespace layerline {
namespace {

// Publishes at once and then about 20 times a second, but never spends over a fifth of the time on it: input that is
// out of order makes snapshots dearer as it grows.
class SnapshotPacer
{
public:
    void offer(TraceBuilder &builder, const std::function<void(TracePtr)> &publish)
    {
        const Clock::time_point start = Clock::now();
        if (start < m_due || builder.spanCount() == 0)
            return;
        publish(builder.snapshot());
        const Clock::time_point end = Clock::now();
        m_due = end + std::max<Clock::duration>(std::chrono::milliseconds(50), 4 * (end - start));
    }

private:
    using Clock = std::chrono::steady_clock;
    Clock::time_point m_due;
};

// `next` returns the next block to feed, or an empty one.
Status readAll(Bytes head, TraceBuilder &builder, const std::function<Bytes()> &next)
{
    const Result<std::unique_ptr<Reader>> reader = makeReader(head, builder);
    if (!reader)
        return tl::unexpected(reader.error());
    try {
        for (Bytes block = next(); !block.empty(); block = next()) {
            if (Status status = (*reader)->feed(block); !status)
                return status;
        }
        return (*reader)->finish();
    } catch (const LimitExceeded &limit) {
        if (builder.spanCount() == 0)
            return refuse(fmt::format("{} Record a smaller one.", limit.what()));
        builder.problems().report(problem::limit, std::nullopt, fmt::format("{} The rest was not read.", limit.what()));
        return {};
    }
}

} // namespace

Refusal aboutFile(const std::filesystem::path &path, const Refusal &refusal)
{
    return {fmt::format("{}: {}", path.string(), refusal.message)};
}

Result<TracePtr> loadFile(const std::filesystem::path &path, const LoadOptions &options)
{
    const Result<std::unique_ptr<FileSource>> opened = FileSource::open(path);
    if (!opened)
        return tl::unexpected(aboutFile(path, opened.error()));
    FileSource &source = **opened;

    TraceBuilder builder;
    SnapshotPacer pacer;
    const Bytes head = source.next();
    ByteOffset offset = 0;
    const Status status = readAll(head, builder, [&]() -> Bytes {
        if (offset > 0 && options.onProgress)
            options.onProgress(source.fractionRead());
        if (options.onSnapshot)
            pacer.offer(builder, options.onSnapshot);
        const Bytes block = offset == 0 ? head : source.next();
        if (offset > 0 && !block.empty() && options.stop.stop_requested()) {
            builder.problems().report("cancelled", offset,
                                      "Loading was cancelled: this is only the start of the file.");
            return {};
        }
        offset += block.size();
        return block;
    });

    const std::optional<Problem> &failure = source.failure();
    if (!status) {
        const Refusal unreadable{failure ? failure->message + " Copy the file again." : ""};
        return tl::unexpected(aboutFile(path, failure ? unreadable : status.error()));
    }
    if (failure)
        builder.problems().report(failure->kind, failure->offset, failure->message);
    return builder.finish();
}

Result<TracePtr> loadBytes(Bytes content, std::size_t pieceBytes)
{
    TraceBuilder builder;
    const Status status = readAll(content.first(std::min(content.size(), recognitionBytes)), builder, [&] {
        const Bytes piece = content.first(std::min(content.size(), pieceBytes));
        content = content.subspan(piece.size());
        return piece;
    });
    return status.map([&] { return builder.finish(); });
}

} // namespace layerline
