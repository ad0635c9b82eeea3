#include "decoder/formats.h"

#include "decoder/armnn/stream_reader.h"
#include "decoder/atrace/format.h"
#include "decoder/chrome/format.h"
#include "decoder/llcap/format.h"
#include "decoder/perfetto/format.h"
#include "decoder/profiler/format.h"

#include <fmt/format.h>

namespace layerline {

Result<std::unique_ptr<Reader>> makeReader(Bytes head, TraceBuilder &builder)
{
    // The first to recognise a file gets it, so those with the surest signs come first.
    const std::array formats{
        llcap::recordingFormat(), armnn::streamFormat(), perfetto::traceFormat(),
        chrome::traceFormat(),    atrace::traceFormat(), profiler::outputFormat(),
    };

    if (head.empty()) {
        return refuse("The file is empty. If Arm NN should have written it, check that m_EnableProfiling and "
                      "m_FileOnly are set and that the application got as far as creating its runtime.");
    }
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
