// The session's capture and selection. Its time is in session_time.cpp and its statistics in session_statistics.cpp.

#include "views/state/session.h"

#include "model/trace/navigation.h"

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

Session::Session()
{
    reset();
}

void Session::reset(bool isLive)
{
    for (Job *job : {&m_overallJob, &m_scopedJob, &m_entitiesJob})
        job->cancel();
    m_source = m_trace = std::make_shared<const Trace>();
    m_lens = {};
    m_heldBack.reset();
    m_isLive = isLive;
    m_isFollowing = true;
    m_isPaused = m_userHasActed = m_hasFirstScreen = false;
    m_selection = {};
    m_history = {m_selection};
    m_historyPosition = 0;
    m_hoveredLayer.reset();
    m_origin.reset();
    m_visible = {0, 1'000'000};
    m_measurement.reset();
    m_marks.clear();
    m_skipped = 0;
    m_statistics = m_scoped = nullptr;
    m_heat.clear();
    m_entities.reset();
    m_annotations = {};
    m_spanStyle = {};
    m_searchMatches.clear();
    emit wasReset();
    emit traceChanged();
    emit selectionChanged();
    emit statisticsChanged();
    emit entitiesChanged();
    emit decorationChanged();
    emit liveStateChanged();
}

void Session::setSnapshot(TracePtr snapshot)
{
    if (m_isPaused)
        m_heldBack = std::move(snapshot);
    else
        show(std::move(snapshot));
}

void Session::setLens(Lens lens)
{
    m_lens = std::move(lens);
    show(m_source);
}

void Session::show(TracePtr snapshot)
{
    if (m_source->isPreview && snapshot != m_source) {
        replacePreview(std::move(snapshot));
        return;
    }
    const bool wasLive = isLive();
    const bool wasComplete = m_trace->isComplete;
    m_source = std::move(snapshot);
    m_trace = m_lens ? m_lens(m_source) : m_source;
    if (m_trace->extent != TimeRange{})
        m_origin = std::min(m_origin.value_or(maxTime), m_trace->extent.begin);
    const Selection before = std::exchange(m_selection, validated(m_selection));
    emit traceChanged();
    if (m_selection != before)
        emit selectionChanged();

    // While a file loads, the first screen is chosen from its start, and again from the whole unless the user has
    // acted.
    if (!m_selection.network || (!m_userHasActed && (!m_hasFirstScreen || (!wasComplete && m_trace->isComplete))))
        chooseFirstScreen();
    if (isFollowing())
        follow();
    computeOverall();
    computeScoped();
    m_entitiesJob.refresh(
        [trace = m_trace](const std::stop_token &stop) { return std::make_shared<const EntityIndex>(trace, stop); },
        [this](std::shared_ptr<const EntityIndex> index) {
            m_entities = std::move(index);
            emit entitiesChanged();
        });
    if (wasLive != isLive())
        emit liveStateChanged();
}

// A preview's ids mean nothing in what follows it, so what the user chose is looked for again.
void Session::replacePreview(TracePtr snapshot)
{
    const TracePtr preview = m_trace;
    const std::optional<TimeRange> view = m_userHasActed ? std::optional(m_visible) : std::nullopt;
    const std::vector<TimeRange> marks = m_marks;
    std::optional<SpanId> span = focusSpan();
    if (!span && m_selection.scope == Scope::Inference)
        span = (*network())[*m_selection.inference].span;
    reset();
    m_marks = marks;
    show(std::move(snapshot));
    if (const std::optional<SpanId> again = span ? findCounterpart(*preview, *span, trace()) : std::nullopt)
        selectSpan(*again);
    if (view)
        setVisibleRange(*view);
}

void Session::chooseFirstScreen()
{
    Selection first = m_selection;
    const auto hasRun = [](const Network &each) { return !each.inferences.empty(); };
    if (const auto &networks = trace().networks; !networks.empty()) {
        const auto running = std::ranges::find_if(networks, hasRun);
        first = within(toId<NetworkId>(running == networks.end() ? 0 : running - networks.begin()));
        first.inference = typicalInference(trace()[*first.network]);
    }
    m_hasFirstScreen = first.inference.has_value();
    m_history = {first};
    m_historyPosition = 0;
    apply(first, Cause::Data);
    if (m_userHasActed)
        return;
    if (isLive() && first.inference) {
        constexpr Nanoseconds inferencesInView = 8;
        const Nanoseconds latency = std::min((*network())[*first.inference].latency, maxTime / inferencesInView);
        m_visible = {0, std::max<Nanoseconds>(inferencesInView * latency, 1'000'000'000)};
    } else {
        bringIntoView(selectedTime().value_or(busyRange(trace())), true);
    }
}

void Session::follow()
{
    // When the network on show has gone, the newest that runs takes its place.
    Selection next = m_selection;
    const auto lastRun = [&](NetworkId id) {
        const auto &inferences = trace()[id].inferences;
        return inferences.empty() ? -maxTime : trace().spans.time(inferences.back().span).end;
    };
    constexpr Nanoseconds longSilence = 3'000'000'000;
    for (const NetworkId id : trace().networkIds()) {
        const bool isGone = network()->info.unloadedAt || lastRun(*next.network) < lastRun(id) - longSilence;
        if (isGone && lastRun(id) > lastRun(*next.network))
            next = within(id);
    }
    if (next.network && !trace()[*next.network].inferences.empty())
        next.inference = toId<InferenceId>(trace()[*next.network].inferences.endRow() - 1);
    next.span.reset();
    apply(next, Cause::Data);
    const Nanoseconds end = trace().extent.end + m_visible.duration() / 50;
    moveView({end - m_visible.duration(), end});
}

void Session::setFollowing(bool follows)
{
    if (follows)
        setPaused(false);
    if (std::exchange(m_isFollowing, follows) == follows)
        return;
    if (isFollowing())
        follow();
    emit liveStateChanged();
}

void Session::setPaused(bool paused)
{
    if (std::exchange(m_isPaused, paused) == paused)
        return;
    if (!paused && m_heldBack)
        setSnapshot(std::exchange(m_heldBack, nullptr));
    emit liveStateChanged();
}

// A live capture lets its oldest spans go.
Selection Session::validated(Selection selection) const
{
    const auto isGone = [&](const std::optional<SpanId> &span) { return span && !trace().spans.contains(*span); };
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

Selection Session::within(NetworkId network) const
{
    return m_selection.network == network ? withoutItem(m_selection) : Selection{.network = network};
}

void Session::choose(const Selection &selection)
{
    constexpr std::size_t longestHistory = 200;
    m_userHasActed = true;
    setFollowing(false);
    const Selection chosen = validated(selection);
    if (chosen != m_selection) {
        m_history.resize(m_historyPosition);
        m_history.push_back(m_selection);
        m_history.push_back(chosen);
        if (m_history.size() > longestHistory)
            m_history.erase(m_history.begin());
        m_historyPosition = m_history.size() - 1;
    }
    apply(chosen, Cause::User);
}

void Session::apply(const Selection &selection, Cause cause)
{
    const InferenceRange rangeBefore = scopeRange();
    const Selection before = std::exchange(m_selection, selection);
    const bool isOtherNetwork = before.network != selection.network;
    if (isOtherNetwork) {
        m_overallJob.cancel();
        m_statistics = m_scoped = nullptr;
        m_annotations = {};
        m_skipped = 0;
        computeOverall();
    }
    if (isOtherNetwork || before.scope != selection.scope || scopeRange() != rangeBefore) {
        if (cause != Cause::Data || isOtherNetwork)
            m_scopedJob.cancel();
        computeScoped();
    }
    if (before != selection)
        emit selectionChanged();
    if (isOtherNetwork || before.scope != selection.scope)
        emit statisticsChanged();
    if (isOtherNetwork)
        emit decorationChanged();
    if (cause == Cause::Data)
        return;
    if (const std::optional<TimeRange> time = cause == Cause::History ? selectedTime() : std::nullopt)
        bringIntoView(*time, false);
    emit revealRequested();
}

void Session::selectNetwork(NetworkId network)
{
    Selection next = within(network);
    next.layer.reset();
    if (!next.inference)
        next.inference = typicalInference(trace()[network]);
    const bool isOther = m_selection.network != network;
    choose(next);
    if (const auto time = selectedTime(); time && isOther)
        bringIntoView(*time, false);
}

void Session::selectInference(InferenceId inference)
{
    if (!network() || !network()->contains(inference))
        return;
    Selection next = withoutItem(m_selection);
    next.inference = inference;
    next.range.reset();
    next.scope = Scope::Inference;
    choose(next);
    bringIntoView(trace().spans.time((*network())[inference].span), true);
}

void Session::selectRange(InferenceRange range)
{
    if (!network() || range.rowsIn(*network()).empty())
        return;
    Selection next = withoutItem(m_selection);
    next.range = range;
    next.scope = Scope::Range;
    if (!next.inference || !range.contains(*next.inference))
        next.inference = toId<InferenceId>(range.rowsIn(*network()).front());
    choose(next);
    bringIntoView(rangeTime(range), true);
}

void Session::selectLayer(LayerRef layer)
{
    Selection next = within(layer.network);
    next.layer = layer.layer;
    if (!next.inference && m_selection.network != layer.network)
        next.inference = typicalInference(trace()[layer.network]);
    choose(next);
    if (const std::optional<SpanId> span = focusSpan())
        bringIntoView(trace().spans.time(*span), false);
}

void Session::selectSpan(SpanId span, KeepsScope keepsScope)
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
    if (inference && site.role == SiteRole::Inference && keepsScope == KeepsScope::No) {
        next.range.reset();
        next.scope = Scope::Inference;
    }
    choose(next);
    bringIntoView(trace().spans.time(span), false);
}

void Session::selectEntity(const EntityRef &entity)
{
    if (!m_entities || (entity.span && !m_entities->trace().spans.contains(*entity.span)))
        return;
    if (entity.span && m_entities->entityOf(*entity.span) == entity) {
        selectSpan(*entity.span);
        return;
    }
    const auto layer = m_entities->layerOf(entity);
    const auto network = layer ? layer->first : m_entities->networkOf(entity.key);
    Selection next = network ? within(*network) : withoutItem(m_selection);
    next.layer = layer ? std::optional(layer->second) : std::nullopt;
    if (!layer || (*trace()[*network].graph)[layer->second].guid != entity.key.guid)
        next.entity = entity;
    choose(next);
    if (const std::optional<SpanId> span = focusSpan())
        bringIntoView(trace().spans.time(*span), false);
}

void Session::selectTrack(TrackId track)
{
    Selection next = withoutItem(m_selection);
    next.layer.reset();
    next.track = track;
    choose(next);
}

void Session::selectCounter(CounterId counter)
{
    Selection next = withoutItem(m_selection);
    next.layer.reset();
    next.counter = counter;
    choose(next);
}

void Session::setScope(Scope scope)
{
    Selection next = m_selection;
    next.scope = scope;
    choose(next);
}

void Session::clearSelection()
{
    setMeasurement(std::nullopt);
    choose({.network = m_selection.network, .inference = m_selection.inference});
}

void Session::walkHistory(int steps)
{
    if (steps < 0 ? !canGoBack() : !canGoForward())
        return;
    setFollowing(false);
    m_historyPosition += steps;
    apply(validated(m_history[m_historyPosition]), Cause::History);
}

std::optional<SpanId> Session::focusSpan() const
{
    if (m_selection.span || !m_selection.layer || !m_selection.inference)
        return m_selection.span;
    for (const SpanId span : (*network())[*m_selection.inference].members()) {
        const Site &site = trace().siteOf(span);
        if (site.layer == m_selection.layer && site.network == m_selection.network && site.role == SiteRole::Execution)
            return span;
    }
    return std::nullopt;
}

void Session::hoverLayer(std::optional<LayerRef> layer)
{
    if (std::exchange(m_hoveredLayer, layer) != layer)
        emit hoverChanged();
}

void Session::annotate(const std::function<void(Annotations &)> &edit)
{
    edit(m_annotations);
    emit decorationChanged();
}

void Session::setSpanStyle(SpanStyle style)
{
    m_spanStyle = std::move(style);
    emit decorationChanged();
}

void Session::setSearchMatches(std::vector<LayerRef> layers)
{
    m_searchMatches = std::move(layers);
    emit decorationChanged();
}

} // namespace layerline
