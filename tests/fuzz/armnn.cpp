#include "app/export/stream_text.h"
#include "decoder/armnn/stream_reader.h"
#include "decoder/formats/formats.h"
#include "decoder/loader.h"
#include "model/statistics/whole_run.h"
#include "targets.h"

#include <sstream>

namespace layerline::test {
namespace {

// As a live connection does: with pauses, snapshots and eviction.
TracePtr receive(Bytes input, std::size_t pieceBytes)
{
    TraceBuilder builder;
    const std::unique_ptr<Reader> reader = armnn::makeStreamReader(builder);
    for (; !input.empty(); input = input.subspan(std::min(input.size(), pieceBytes))) {
        reader->feed(input.first(std::min(input.size(), pieceBytes)));
        reader->flush();
        if (builder.spanCount() > 12)
            evictKeepingTimes(builder, 5);
        builder.snapshot();
    }
    return reader->finish() ? builder.finish() : nullptr;
}

void readStream(Bytes input)
{
    if (input.empty() || !armNnStreamFormat().recognises(input))
        return;
    std::ostringstream output;
    // The length also chooses the way in, and where the bytes are cut.
    const std::size_t pieceBytes = input.size() % 251 + 1;
    if (input.size() % 5 == 4) {
        std::ignore = armnn::dump(*FileSource::of(input), output);
        return;
    }
    const TracePtr trace = input.size() % 5 == 3 ? receive(input, pieceBytes) : loadBytes(input).value_or(nullptr);
    if (!trace)
        return;
    if (input.size() % 5 == 2) {
        const TracePtr inPieces = loadBytes(input, pieceBytes).value();
        if (inPieces->problems != trace->problems || inPieces->spans.size() != trace->spans.size())
            throw std::logic_error("The result depends on where the bytes are cut.");
    }
    exercise(trace);
    armnn::describe(trace, output);
}

const bool isAdded = addFuzzTargets({{"armnn", readStream}});

} // namespace
} // namespace layerline::test
