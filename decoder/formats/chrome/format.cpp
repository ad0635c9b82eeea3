#include "decoder/formats/formats.h"

#include "decoder/formats/chrome/onnx_runtime.h"
#include "decoder/formats/chrome/splitter.h"
#include "decoder/formats/chrome/timeline.h"
#include "decoder/text/json_text.h"
#include "model/base/parsing.h"

#include <fmt/format.h>

namespace layerline {
namespace {

using namespace chrome;

constexpr std::size_t maxDamagedEvents = 1'000'000;

class ChromeReader final : public Reader
{
public:
    explicit ChromeReader(TraceBuilder &builder)
        : m_builder(builder),
          m_threads(builder),
          m_timeline(builder, m_threads),
          m_splitter(builder.problems(), [this](std::string_view text, ByteOffset offset) { read(text, offset); })
    {
        builder.setFormat("chrome-json");
    }

    Status feed(Bytes bytes) override
    {
        m_splitter.feed(asText(bytes));
        // Skipping costs more than reading, so a file that is all damage must not be followed to its end.
        std::uint64_t skipped = m_emptyEvents;
        for (const Problem &found : m_builder.problems().all())
            skipped += found.kind == problem::damaged ? found.count : 0;
        if (skipped > maxDamagedEvents && skipped / 100 > m_soundEvents)
            throw LimitExceeded(maxDamagedEvents, "damaged events");
        return {};
    }

    Status finish() override
    {
        m_splitter.finish();
        if (m_profile)
            m_profile->finish(m_splitter.endedInOpenArray() || m_builder.problems().has(problem::truncated));
        m_timeline.finish();
        if (m_timeline.isEmpty())
            return refuseEmpty();

        if (m_splitter.endedInOpenArray() && m_profile) {
            m_builder.problems().report(problem::truncated, std::nullopt,
                                        "The profile lacks its closing bracket: it was cut short.");
        } else if (m_splitter.endedInOpenArray()) {
            m_builder.addNote("The list of events is not closed. The format allows that, but the trace may have been "
                              "cut short.");
        }
        if (m_profile && !m_hasRun) {
            m_builder.addNote("The profile holds no run: the session was made, and profiling ended before it ran. Call "
                              "run() on that session before end_profiling().");
        }
        if (m_parser.hasRepaired())
            m_builder.addNote("Some events are not strict JSON (an unescaped name, a trailing comma, or text that is "
                              "not UTF-8), and were repaired.");
        if (m_splitter.hasSystemTrace())
            m_builder.addNote(
                "The system trace in systemTraceEvents is not shown. Save that text as a file to open it.");
        return {};
    }

private:
    void read(std::string_view text, ByteOffset offset)
    {
        const Event *event = m_parser.parse(text, offset);
        if (!event) {
            m_builder.problems().report(problem::damaged, offset,
                                        "An event that is not JSON, or whose time is out of range, was skipped.");
        } else if (event->phase == 0 || (!event->time && event->phase != 'M')) {
            // Some writers close the list with an empty object, to be rid of the last comma.
            if (skipSpace(text, 1) + 1 == text.size())
                ++m_emptyEvents;
            else
                m_builder.problems().report(problem::damaged, offset, "An event without ph or ts was skipped.");
        } else if (event->phase == 'X' && event->duration.value_or(0) < 0) {
            m_builder.problems().report(problem::endBeforeStart, offset,
                                        "A slice with a negative duration was left out.");
        } else if (event->phase == 'X' && *event->time + event->duration.value_or(0) > maxTime) {
            m_builder.problems().report(problem::damaged, offset, "A slice whose end is out of range was left out.");
        } else {
            ++m_soundEvents;
            add(*event);
        }
    }

    void add(const Event &event)
    {
        m_hasRun = m_hasRun || event.category == "Node" || event.name == "model_run";
        const bool isWholeSlice = event.phase == 'X' && event.duration;
        if (isWholeSlice && !std::exchange(m_hasSlices, true) && OnnxRuntimeProfile::startsWith(event)) {
            m_builder.setFormat("onnxruntime-profile");
            m_profile.emplace(m_builder, m_threads, event);
        }
        if (isWholeSlice && m_profile)
            m_profile->add(event);
        else
            m_timeline.add(event);
    }

    Status refuseEmpty()
    {
        if (const std::vector<Problem> &problems = m_builder.problems().all(); !problems.empty())
            return refuse(fmt::format("No trace event could be read. {} Copy the file again.", problems[0].message));
        if (m_splitter.hasSystemTrace())
            return refuse("The JSON holds only a system trace. Save the text of systemTraceEvents as a file, and open "
                          "that.");
        return refuse("The JSON holds no slices, instants or counters. In ONNX Runtime, set enable_profiling before "
                      "the session is made; in PyTorch, run the model inside torch.profiler.profile().");
    }

    TraceBuilder &m_builder;
    Threads m_threads;
    Timeline m_timeline;
    std::optional<OnnxRuntimeProfile> m_profile;
    EventParser m_parser;
    EventSplitter m_splitter;
    bool m_hasSlices = false;
    bool m_hasRun = false;
    std::uint64_t m_soundEvents = 0;
    std::uint64_t m_emptyEvents = 0;
};

bool isChromeTrace(Bytes head)
{
    std::string_view text = asText(head);
    text.remove_prefix(skipSpace(text, 0));

    const std::string_view second = text.empty() ? text : text.substr(skipSpace(text, 1), 1);

    if (text.starts_with('['))
        return second.empty() || second == "]" ||
               (second == "{" && (contains(text, "\"ph\"") || contains(text, "\"cat\"")));
    return text.starts_with('{') && second == "\"" && contains(text, "\"traceEvents\"");
}

bool holdsChromeEvents(Bytes head)
{
    constexpr std::string_view key = "\"ph\"";
    const std::string_view text = asText(head);
    for (std::size_t at = text.find(key); at != text.npos; at = text.find(key, at + 1)) {
        if (text.substr(skipSpace(text, at + key.size())).starts_with(':'))
            return contains(text, "\"ts\"");
    }
    return false;
}

} // namespace

Format chromeFormat()
{
    return {"Chrome trace JSON, ONNX Runtime's profiles included", isChromeTrace, makeReaderOf<ChromeReader>, true};
}

Format chromeFragmentFormat()
{
    return {chromeFormat().description, holdsChromeEvents, makeReaderOf<ChromeReader>};
}

} // namespace layerline
