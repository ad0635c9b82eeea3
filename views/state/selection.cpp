#include "views/state/selection.h"

namespace layerline {

namespace {

Selection withoutItem(Selection selection)
{
    selection.span.reset();
    selection.entity.reset();
    selection.track.reset();
    selection.counter.reset();
    return selection;
}

} // namespace

// A live capture lets its oldest spans go, and a model takes the layers that it added with it.
Selection SelectionState::validated(Selection selection) const
{
    const auto isGone = [&](const std::optional<SpanId> &span) { return span && !trace().spans.contains(*span); };
    if (selection.layer && raw(*selection.layer) >= trace()[*selection.network].graph->layers.size())
        selection.layer.reset();
    if (isGone(selection.span))
        selection.span.reset();
    if (selection.entity && isGone(selection.entity->span))
        selection.entity.reset();
    if (selection.inference && !trace()[*selection.network].contains(*selection.inference))
        selection.inference.reset();
    if (selection.range && selection.range->rowsIn(trace()[*selection.network]).empty())
        selection.range.reset();
    if ((selection.scope == Scope::Inference && !selection.inference) ||
        (selection.scope == Scope::Range && !selection.range))
        selection.scope = Scope::All;
    return selection;
}

Selection SelectionState::within(NetworkId network) const
{
    return m_selection.network == network ? withoutItem(m_selection) : Selection{.network = network};
}

void SelectionState::choose(const Selection &selection)
{
    constexpr std::size_t longestHistory = 200;
    m_document.takeOver();
    const Selection chosen = validated(selection);
    if (chosen != m_selection) {
        m_history.resize(m_historyPosition);
        m_history.push_back(m_selection);
        m_history.push_back(chosen);
        if (m_history.size() > longestHistory)
            m_history.erase(m_history.begin());
        m_historyPosition = m_history.size() - 1;
    }
    apply(chosen);
    emit revealRequested();
}

void SelectionState::apply(const Selection &selection)
{
    const Selection before = std::exchange(m_selection, selection);
    if (before.network != selection.network)
        emit networkChanged();
    if (before != selection)
        emit changed();
}

void SelectionState::showFocus()
{
    if (const std::optional<SpanId> span = focusSpan())
        emit timeWanted(trace().spans.time(*span), false);
}

void SelectionState::selectNetwork(NetworkId network)
{
    Selection next = within(network);
    next.layer.reset();
    if (!next.inference)
        next.inference = typicalInference(trace()[network]);
    const bool isOther = m_selection.network != network;
    choose(next);
    if (const auto time = selectedTime(); time && isOther)
        emit timeWanted(*time, false);
}

void SelectionState::selectInference(InferenceId inference)
{
    if (!network() || !network()->contains(inference))
        return;
    Selection next = withoutItem(m_selection);
    next.inference = inference;
    next.range.reset();
    next.scope = Scope::Inference;
    choose(next);
    emit timeWanted(trace().spans.time((*network())[inference].span), true);
}

void SelectionState::selectRange(InferenceRange range)
{
    if (!network() || range.rowsIn(*network()).empty())
        return;
    Selection next = withoutItem(m_selection);
    next.range = range;
    next.scope = Scope::Range;
    if (!next.inference || !range.contains(*next.inference))
        next.inference = toId<InferenceId>(range.rowsIn(*network()).front());
    choose(next);
    emit timeWanted(rangeTime(range), true);
}

void SelectionState::selectLayer(LayerRef layer)
{
    Selection next = within(layer.network);
    next.layer = layer.layer;
    if (!next.inference && m_selection.network != layer.network)
        next.inference = typicalInference(trace()[layer.network]);
    choose(next);
    showFocus();
}

void SelectionState::selectSpan(SpanId span, From from)
{
    if (!trace().spans.contains(span))
        return;
    const Site &site = trace().siteOf(span);
    const std::optional<InferenceRef> inference = trace().inferenceOf(span);
    const std::optional<NetworkId> network = inference ? inference->network : site.network;
    Selection next = network ? within(*network) : withoutItem(m_selection);
    next.span = span;
    next.layer = site.network == next.network ? site.layer : std::nullopt;
    if (inference)
        next.inference = inference->inference;
    if (inference && site.role == SiteRole::Inference && from != From::Table) {
        next.range.reset();
        next.scope = Scope::Inference;
    }
    choose(next);
    if (from != From::Timeline)
        emit timeWanted(trace().spans.time(span), false);
}

void SelectionState::selectEntity(const EntityRef &entity)
{
    const std::shared_ptr<const EntityIndex> entities = m_document.entities();
    if (!entities || (entity.span && !entities->trace().spans.contains(*entity.span)))
        return;
    if (entity.span && entities->entityOf(*entity.span) == entity) {
        selectSpan(*entity.span);
        return;
    }
    const auto layer = entities->layerOf(entity);
    const auto network = layer ? layer->first : entities->networkOf(entity.key);
    Selection next = network ? within(*network) : withoutItem(m_selection);
    next.layer = layer ? std::optional(layer->second) : std::nullopt;
    if (!layer || (*trace()[*network].graph)[layer->second].guid != entity.key.guid)
        next.entity = entity;
    choose(next);
    showFocus();
}

void SelectionState::selectTrack(TrackId track)
{
    Selection next = withoutItem(m_selection);
    next.layer.reset();
    next.track = track;
    choose(next);
}

void SelectionState::selectCounter(CounterId counter)
{
    Selection next = withoutItem(m_selection);
    next.layer.reset();
    next.counter = counter;
    choose(next);
}

void SelectionState::selectEvidence(const Summary &summary, const Finding &finding)
{
    if (const auto &range = finding.inferences; !range)
        setScope(Scope::All);
    else if (*range == InferenceRange::only(range->first))
        selectInference(range->first);
    else
        selectRange(*range);
    if (!finding.layers.empty())
        selectLayer(std::ranges::max(finding.layers, {}, [&](LayerId id) { return summary.usual.cost(id); }));
    emit layersSingledOut(finding.layers);
}

void SelectionState::setScope(Scope scope)
{
    Selection next = m_selection;
    next.scope = scope;
    choose(next);
}

void SelectionState::clearSelection()
{
    emit cleared();
    choose({.network = m_selection.network, .inference = m_selection.inference});
}

void SelectionState::walkHistory(int steps)
{
    if (steps < 0 ? !canGoBack() : !canGoForward())
        return;
    m_document.takeOver();
    m_historyPosition += steps;
    apply(validated(m_history[m_historyPosition]));
    if (const std::optional<TimeRange> time = selectedTime())
        emit timeWanted(*time, false);
    emit revealRequested();
}

std::optional<SpanId> SelectionState::focusSpan() const
{
    if (m_selection.span || !m_selection.layer || !m_selection.inference)
        return m_selection.span;
    for (const SpanId span : (*network())[*m_selection.inference].members()) {
        if (trace().siteOf(span).executedLayerOf(*m_selection.network) == m_selection.layer)
            return span;
    }
    return std::nullopt;
}

void SelectionState::hoverLayer(std::optional<LayerRef> layer)
{
    if (std::exchange(m_hoveredLayer, layer) != layer)
        emit hoverChanged();
}

TimeRange SelectionState::rangeTime(InferenceRange range) const
{
    const auto rows = range.rowsIn(*network());
    const auto timeOf = [&](std::size_t row) { return trace().spans.time(network()->inferences[row].span); };
    return timeOf(rows.front()).united(timeOf(rows.back()));
}

std::optional<TimeRange> SelectionState::selectedTime() const
{
    if (const std::optional<SpanId> span = focusSpan())
        return trace().spans.time(*span);
    if (m_selection.scope == Scope::Range)
        return rangeTime(*m_selection.range);
    if (m_selection.inference)
        return trace().spans.time((*network())[*m_selection.inference].span);
    return std::nullopt;
}

InferenceRange SelectionState::scopeRange() const
{
    if (m_selection.scope == Scope::Inference)
        return InferenceRange::only(*m_selection.inference);
    if (m_selection.scope == Scope::Range)
        return *m_selection.range;
    return m_selection.network ? m_document->rangeOf(*m_selection.network) : InferenceRange();
}

} // namespace layerline
