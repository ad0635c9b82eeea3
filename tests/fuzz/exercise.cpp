#include "targets.h"

#include "app/export/plan.h"
#include "app/export/report.h"
#include "model/analysis/explanation.h"
#include "model/analysis/findings.h"
#include "model/analysis/heat_map.h"
#include "model/compare/verdict.h"
#include "model/graph/layout.h"
#include "model/nnapi/accounting.h"
#include "model/statistics/area.h"
#include "model/trace/entity_index.h"
#include "model/trace/event_list.h"
#include "model/trace/navigation.h"
#include "model/trace/search.h"
#include "support/soundness.h"

#include <sstream>

namespace layerline::test {

std::map<std::string, FuzzTarget> &fuzzTargets()
{
    static std::map<std::string, FuzzTarget> targets;
    return targets;
}

bool addFuzzTargets(std::map<std::string, FuzzTarget> targets)
{
    fuzzTargets().merge(targets);
    return true;
}

void exercise(const TracePtr &trace)
{
    if (const std::string fault = findUnsoundness(*trace); !fault.empty())
        throw std::logic_error(fault);
    for (const auto &track : trace->tracks) {
        for (const Lane &lane : track->lanes)
            lane.blocks(trace->spans, trace->extent, trace->extent.duration() / 100);
    }
    const EntityIndex entities(trace);
    const EventList events(trace, {.order = EventQuery::Order::Entity});
    search(*trace, "a");
    sumByName(*trace, {trace->extent});
    if (const std::optional<RepeatedSpan> step =
            trace->spans.size() > 0 ? RepeatedSpan::like(*trace, trace->spans.ids().front()) : std::nullopt)
        summarise(Document(step->asInferencesOf(*trace)));
    RepeatedSpan::suggestedFor(*trace);
    nnapi::account(*trace);

    Report report{Document(trace)};
    for (const NetworkId id : trace->networkIds() | std::views::take(3)) {
        const Graph &graph = *(*trace)[id].graph;
        layOutGraph(graph, Folding::of(graph));
        const Summary &side = *report.networks[raw(id)];
        computeHeatMap(*trace, side.usual, {});
        if (side.typical) {
            const Explanation explanation = explainInference(side, *side.typical);
            describeCause(*trace, explanation);
            describeMeanwhile(*trace, explanation);
        }
        report.comparison = std::make_shared<Comparison>(
            compare(Side::of(Costs::of(trace, NetworkId{}, {.first = InferenceId{1}})), Side::of(side)));
        Gate::of({{report.comparison}}, 10);
    }
    std::ostringstream output;
    writeHtmlReport(output, report);
    writeLayerCsv(output, report);
    writeGraphSvg(output, report);
    exports::writePerfetto(*trace, output);
    exports::writeChromeJson(*trace, output);
}

} // namespace layerline::test
