#pragma once

// What the exports to other trace viewers have in common. Those want a number for every process and thread, and spans
// that nest on each row, neither of which a trace promises.

#include "model/trace/trace.h"

#include <functional>
#include <ostream>

namespace layerline::exports {

struct PlannedProcess {
    std::int32_t pid = 0;
    std::string name;
};

struct Row {
    ProcessId process{};
    std::int32_t tid = 0; // Unique in its process, and made up unless it is a thread's.
    bool isThread = false;
    std::optional<std::size_t> beside; // The row of the thread that it belongs to.
    std::string name;
    std::vector<SpanId> spans; // They nest, and each comes before those inside it.
};

struct Plan {
    std::vector<PlannedProcess> processes; // By ProcessId.
    std::vector<Row> rows;
    Nanoseconds shift = 0; // Added to every time, so that none is negative.
};

Plan planExport(const Trace &trace);

// Visits the spans of all rows in order of their begins, until `visit` returns false. The start of such a file is the
// start of the capture, which a reader can show while it reads the rest.
void visitInTimeOrder(const Plan &plan, const SpanTable &spans,
                      const std::function<bool(std::size_t row, SpanId span)> &visit);

// An unfinished span is written without an end, so everything after it on its row is inside it.
Nanoseconds exportedEnd(const Span &span);

// Names each span and gathers its arguments: its own attributes, and what is known of its layer and inference.
class SpanDescriber
{
public:
    struct Argument {
        std::string_view key;
        std::string_view value;
        bool isShared = false; // With the other spans of its site.
    };
    struct Description {
        std::string_view name;
        std::string_view category;
        std::optional<InferenceId> inference;
        std::vector<Argument> arguments; // No key is there twice, or is inferenceKey if `inference` is set.
    };
    static constexpr std::string_view inferenceKey = "inference";

    explicit SpanDescriber(const Trace &trace);
    // Valid until the next call.
    const Description &describe(SpanId span);

private:
    const std::vector<Attribute> &attributesOf(SiteId site);

    const Trace &m_trace;
    SpanTable::ExtrasCursor m_extras;
    std::vector<std::optional<std::vector<Attribute>>> m_siteAttributes;
    std::vector<std::pair<Inference, InferenceId>> m_inferences; // Of all networks, in the order of their spans.
    std::vector<std::string> m_numberedKeys;
    Description m_description;
};

// Writes Chrome's Trace Event JSON, an event a line. Gives up once `output` has failed.
void writeChromeJson(const Trace &trace, std::ostream &output);
// Writes track events that Perfetto's viewer and trace processor open. Gives up once `output` has failed.
void writePerfetto(const Trace &trace, std::ostream &output);

} // namespace layerline::exports
