#include "decoder/recognition.h"

#include "decoder/armnn/stream_reader.h"
#include "decoder/formats/armnn_profiler/format.h"
#include "decoder/formats/atrace/format.h"
#include "decoder/formats/chrome/format.h"
#include "decoder/formats/litert/format.h"
#include "decoder/formats/llcap/format.h"
#include "decoder/formats/perfetto/format.h"

#include <fmt/format.h>

namespace layerline {
namespace {

// What users open by mistake, by the bytes that such a file starts with.
std::optional<std::string> adviceFor(std::string_view head)
{
    using namespace std::string_view_literals;
    struct Sign {
        std::size_t offset;
        std::string_view bytes;
        std::string_view what;
    };
    constexpr std::array<Sign, 9> archives{{{0, "PK\x03\x04", "a zip archive"},
                                            {0, "7z\xbc\xaf", "a 7z archive"},
                                            {257, "ustar\0"sv, "a tar archive"},
                                            {257, "ustar  \0"sv, "a tar archive"},
                                            {0, "\xfd\x37zXZ", "compressed with xz"},
                                            {4, "1AY&SY", "compressed with bzip2"},
                                            {0, "\x04\x22\x4d\x18", "compressed with lz4"},
                                            {0, "\x1f\x8b\x08", "compressed twice"},
                                            {0, "\x28\xb5\x2f\xfd", "compressed twice"}}};
    const auto has = [&](std::size_t offset, std::string_view bytes) {
        return head.substr(std::min(offset, head.size())).starts_with(bytes);
    };
    for (const Sign &sign : archives) {
        if (has(sign.offset, sign.bytes))
            return fmt::format("This is {}. Unpack it, and open the capture inside.", sign.what);
    }
    if (has(4, "TFL3"))
        return "This is a TFLite model, which holds no times. Open a capture of it, and give this file as its --model.";
    return std::nullopt;
}

} // namespace

Result<std::unique_ptr<Reader>> makeReader(Bytes head, TraceBuilder &builder)
{
    // The first to recognise a file gets it, so those with the surest signs come first.
    const std::array formats{
        llcap::recordingFormat(), armnn::streamFormat(), litert::protobufFormat(), perfetto::traceFormat(),
        chrome::traceFormat(),    atrace::traceFormat(), litert::textFormat(),     profiler::outputFormat(),
    };

    if (head.empty()) {
        return refuse("The file is empty. If Arm NN should have written it, check that m_EnableProfiling and "
                      "m_FileOnly are set and that the application got as far as creating its runtime.");
    }
    // An archive comes first: a capture inside one would be recognised, and reported as damaged.
    if (const std::optional<std::string> advice = adviceFor(asText(head)))
        return refuse(*advice);
    std::vector<std::string_view> descriptions;
    for (const Format &format : formats) {
        if (format.recognises(head))
            return format.makeReader(builder);
        descriptions.push_back(format.description);
    }
    return refuse(fmt::format("The format is unknown. Open one of these, plain or compressed with gzip or zstd: {}.",
                              fmt::join(descriptions, "; ")));
}

} // namespace layerline
