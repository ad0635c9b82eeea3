#include "decoder/formats/executorch/methods.h"
#include "decoder/formats/formats.h"
#include "decoder/text/text_readers.h"

#include <etdump_generated.h>

namespace layerline::executorch {
namespace {

// The runtime puts the buffer's size before it. A tool that rewrites one may not.
std::optional<std::size_t> bufferStart(std::string_view content)
{
    for (const std::size_t start : {4, 0}) {
        if (content.size() >= 12 && content.substr(start + 4, 4) == etdump::DumpIdentifier())
            return start;
    }
    return std::nullopt;
}

std::string nameOf(const flatbuffers::String *text)
{
    constexpr std::size_t longest = 1024;
    return std::string(flatbuffers::GetStringView(text).substr(0, longest));
}

std::vector<Event> eventsOf(const etdump::Run &run, ProblemList &problems)
{
    std::vector<Event> events;
    for (flatbuffers::uoffset_t at = 0; run.events() && at < run.events()->size(); ++at) {
        const etdump::ProfileEvent *event = run.events()->Get(at)->profile();
        if (!event)
            continue;
        if (event->end() < event->start() || event->end() > std::uint64_t{maxTime}) {
            problems.report(problem::endBeforeStart, std::nullopt,
                            "An event's times are impossible, so it was left out.");
            continue;
        }
        const bool isDelegates = event->delegate_name() || event->delegate_number() != -1;
        events.push_back({!isDelegates             ? nameOf(event->name())
                          : event->delegate_name() ? nameOf(event->delegate_name())
                                                   : std::to_string(event->delegate_number()),
                          {event->chain(), event->instruction()},
                          {static_cast<Nanoseconds>(event->start()), static_cast<Nanoseconds>(event->end())},
                          isDelegates});
    }
    return events;
}

Status readDump(std::string_view content, TraceBuilder &builder)
{
    const auto *bytes = reinterpret_cast<const std::uint8_t *>(content.data());
    const std::size_t start = bufferStart(content).value_or(0);
    // Offsets can share what they lead to, so a small file could otherwise hold any number of events.
    constexpr flatbuffers::uoffset_t maxDepth = 1 << 20;
    flatbuffers::Verifier verifier(bytes, content.size(), maxDepth,
                                   static_cast<flatbuffers::uoffset_t>(content.size() / 4 + 64));
    if (verifier.VerifyOffset(start) == 0 || !flatbuffers::GetRoot<etdump::Outline>(bytes + start)->Verify(verifier))
        return refuse(
            "The ETDump is cut short or damaged, and what describes its layout is lost. Copy the file again.");

    builder.setFormat("executorch");
    Methods methods(builder);
    const auto *runs = etdump::GetDump(bytes + start)->runs();
    for (flatbuffers::uoffset_t at = 0; runs && at < runs->size(); ++at) {
        if (runs->Get(at)->Verify(verifier))
            methods.addBlock(eventsOf(*runs->Get(at), builder.problems()));
        else
            builder.problems().report(problem::damaged, std::nullopt,
                                      "A run is cut short or damaged, and was left out.");
    }
    if (methods.hasSpans())
        return {};
    return refuse(builder.problems().all().empty()
                      ? "The ETDump has no times. Build ExecuTorch with -DEXECUTORCH_ENABLE_EVENT_TRACER=ON, and run "
                        "the method before saving it."
                      : "Every run in the ETDump is cut short or damaged. Copy the file again.");
}

} // namespace
} // namespace layerline::executorch

layerline::Format layerline::execuTorchFormat()
{
    return {"ExecuTorch's ETDump", [](Bytes head) { return executorch::bufferStart(asText(head)).has_value(); },
            makeReaderOf<WholeReader<executorch::readDump>>, true};
}
