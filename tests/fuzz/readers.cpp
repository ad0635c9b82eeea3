#include "targets.h"

#include "decoder/armnn/describe.h"
#include "decoder/formats/armnn_profiler/format.h"
#include "decoder/formats/atrace/format.h"
#include "decoder/formats/chrome/format.h"
#include "decoder/formats/litert/format.h"
#include "decoder/formats/llcap/format.h"
#include "decoder/formats/perfetto/format.h"
#include "decoder/loader.h"

#include <sstream>

namespace layerline::test {
namespace {

template <Format (*FormatOf)()>
void readCapture(Bytes input)
{
    if (input.empty() || !FormatOf().recognises(input))
        return;
    // The length also chooses where the bytes are cut.
    const Result<TracePtr> trace = loadBytes(input, input.size() % 2 == 0 ? input.size() : input.size() % 251 + 1);
    if (!trace)
        return;
    exercise(*trace);
    std::ostringstream output;
    armnn::describe(*trace, output);
}

const bool isAdded = addFuzzTargets({
    {"atrace", readCapture<atrace::traceFormat>},
    {"chrome", readCapture<chrome::traceFormat>},
    {"litert", readCapture<litert::textFormat>},
    {"litert-protobuf", readCapture<litert::protobufFormat>},
    {"llcap", readCapture<llcap::recordingFormat>},
    {"perfetto", readCapture<perfetto::traceFormat>},
    {"profiler", readCapture<profiler::outputFormat>},
});

} // namespace
} // namespace layerline::test
