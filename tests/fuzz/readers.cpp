#include "targets.h"

#include "app/export/stream_text.h"
#include "decoder/formats/formats.h"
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
    {"atrace", readCapture<atraceFormat>},
    {"chrome", readCapture<chromeFormat>},
    {"litert", readCapture<liteRtTextFormat>},
    {"litert-protobuf", readCapture<liteRtProtobufFormat>},
    {"llcap", readCapture<llcapFormat>},
    {"perfetto", readCapture<perfettoFormat>},
    {"profiler", readCapture<armNnProfilerFormat>},
    {"executorch", readCapture<execuTorchFormat>},
    {"micro", readCapture<liteRtMicroFormat>},
    {"openvino", readCapture<openVinoTextFormat>},
    {"openvino-json", readCapture<openVinoJsonFormat>},
    {"qnn", readCapture<qnnFormat>},
    {"rknn", readCapture<rknnFormat>},
    {"tensorrt", readCapture<tensorRtLogFormat>},
    {"tensorrt-json", readCapture<tensorRtJsonFormat>},
    {"vela", readCapture<velaFormat>},
});

} // namespace
} // namespace layerline::test
