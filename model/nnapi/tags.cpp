#include "model/nnapi/tags.h"

namespace layerline::nnapi {
namespace {

Tag tagOf(std::string_view name)
{
    const Meaning meaning = meaningOf(name);
    if (meaning.isWholeExecution)
        return {StackLayer::Runtime, Phase::Execution, true};
    return meaning.isNnapi ? Tag{meaning.shownLayer(meaning.layer == StackLayer::Driver), meaning.phase, true} : Tag();
}

} // namespace

Tags::Tags(const Trace &trace, const Accounts &accounts) : m_bySpan(trace.spans.endRow())
{
    m_bySite.reserve(trace.sites.size());
    for (const Site &site : trace.sites.values())
        m_bySite.push_back(tagOf(trace.nameOf(site)));
    for (const Run &run : accounts.runs) {
        for (const Node &node : run.calls.nodes) {
            if (node.layer)
                m_bySpan[raw(node.span)] = {node.layer, node.phase, true};
        }
    }
}

Tag Tags::of(const Trace &trace, SpanId span) const
{
    if (raw(span) < m_bySpan.size() && m_bySpan[raw(span)].isNnapi)
        return m_bySpan[raw(span)];
    const std::size_t site = raw(trace.spans.site(span));
    return site < m_bySite.size() ? m_bySite[site] : tagOf(trace.nameOf(span));
}

} // namespace layerline::nnapi
