#include "model/nnapi/executions.h"

namespace layerline::nnapi {
namespace {

template <typename Owner>
std::optional<CallSpan> oldestOf(const std::map<std::pair<Owner, std::size_t>, CallSpan> &starts, Owner owner)
{
    const auto found = starts.lower_bound({owner, 0});
    return found != starts.end() && found->first.first == owner ? std::optional(found->second) : std::nullopt;
}

} // namespace

std::optional<CallPair> ExecutionFinder::add(Call call, const CallSpan &span)
{
    if (call == Call::Compute)
        return CallPair{span, span};
    if (call == Call::Start) {
        m_byProcess[{span.process, span.position}] = span;
        m_byThread[{span.thread, span.position}] = span;
    }
    if (call != Call::Wait)
        return std::nullopt;

    std::optional<CallSpan> start = oldestOf(m_byThread, span.thread);
    if (!start)
        start = oldestOf(m_byProcess, span.process);
    if (!start || start->time.begin > span.time.begin)
        return std::nullopt;
    m_byProcess.erase({start->process, start->position});
    m_byThread.erase({start->thread, start->position});
    return CallPair{*start, span};
}

} // namespace layerline::nnapi
