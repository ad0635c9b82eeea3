#include "views/state/session.h"

#include "model/trace/navigation.h"

namespace layerline {

Session::Session()
{
    QObject::connect(&selection, &SelectionState::networkChanged, &highlights, [this] {
        highlights.m_emphasis.layers.clear();
        highlights.set(&Emphasis::graphColouring, {});
    });
}

void Session::reset(std::optional<std::filesystem::path> file, bool isLive)
{
    m_heldBack.reset();
    m_hasFirstScreen = false;
    document.clear(isLive);
    document.m_document.file = std::move(file);
    selection.m_history = {selection.m_selection = {}};
    selection.m_historyPosition = 0;
    selection.m_hoveredLayer.reset();
    time.m_visible = VisibleTime::atFirst;
    time.m_area.reset();
    time.m_marks.clear();
    summaries.clear();
    highlights.m_emphasis = {};
    emit document.wasReset();
    emit document.changed();
    emit selection.changed();
    emit summaries.changed();
    emit document.entitiesChanged();
    emit highlights.changed();
    emit time.areaChanged();
    emit document.budgetChanged();
    emit document.liveStateChanged();
}

void Session::setSnapshot(TracePtr snapshot)
{
    if (document.isPaused()) {
        m_heldBack = std::move(snapshot);
    } else if (document.trace().isPreview) {
        replaceCapture(std::move(snapshot));
    } else {
        Document next = *document;
        next.setRecorded(std::move(snapshot));
        show(std::move(next));
    }
}

void Session::setModel(std::shared_ptr<const AttachedModel> model)
{
    Document next = *document;
    next.setModel(std::move(model));
    summaries.clear(); // They may speak of layers that the last model added.
    show(std::move(next));
    emit summaries.changed();
}

void Session::show(Document next)
{
    const bool wasLive = document.isLive();
    const bool becomesWhole = !document.trace().isComplete && next.trace()->isComplete;
    document.adopt(std::move(next));
    const Selection before = std::exchange(selection.m_selection, selection.validated(*selection));
    emit document.changed();
    if (*selection != before)
        emit selection.changed();
    // While a file loads, the first screen is chosen from its start, and again from the whole unless the user has
    // acted.
    if (!selection->network || (!document.m_userHasActed && (!m_hasFirstScreen || becomesWhole)))
        chooseFirstScreen();
    if (document.isFollowing())
        goToNewest();
    summaries.computeAll();
    summaries.computeScoped();
    if (wasLive != document.isLive())
        emit document.liveStateChanged();
}

void Session::replaceCapture(TracePtr trace, std::optional<RepeatedSpan> inferenceSpan,
                             std::optional<std::filesystem::path> systemTrace)
{
    const Document before = *document;
    const std::optional<TimeRange> view = document.m_userHasActed ? std::optional(time.visibleRange()) : std::nullopt;
    const std::vector<Mark> marks = time.marks();
    std::optional<SpanId> span = selection.focusSpan();
    if (!span && selection->scope == Scope::Inference)
        span = (*selection.network())[*selection->inference].span;
    reset(before.file);
    time.m_marks = marks;
    document.m_document.inferenceSpan = std::move(inferenceSpan);
    document.m_document.systemTrace = std::move(systemTrace);
    document.m_document.setModel(before.model());
    document.setBudget(before.budget);
    setSnapshot(std::move(trace));
    if (const auto again = span ? findCounterpart(*before.trace(), *span, document.trace()) : std::nullopt)
        selection.selectSpan(*again);
    if (view)
        time.setVisibleRange(*view);
}

void Session::chooseFirstScreen()
{
    const Trace &trace = document.trace();
    Selection first = *selection;
    if (!trace.networks.empty()) {
        const auto running =
            std::ranges::find_if(trace.networks, [](const Network &each) { return !each.inferences.empty(); });
        first =
            selection.within(toId<NetworkId>(running == trace.networks.end() ? 0 : running - trace.networks.begin()));
        first.inference = typicalInference(trace[*first.network]);
    }
    m_hasFirstScreen = first.inference.has_value();
    selection.m_history = {first};
    selection.m_historyPosition = 0;
    selection.apply(first);
    if (document.m_userHasActed)
        return;
    if (document.isLive() && first.inference)
        time.m_visible = {0, liveWidth()};
    else
        time.bringIntoView(selection.selectedTime().value_or(busyRange(trace)), true);
}

// Enough for several inferences, and to reach back to the last.
Nanoseconds Session::liveWidth() const
{
    constexpr Nanoseconds inferencesInView = 8;
    constexpr Nanoseconds least = 1'000'000'000;
    if (!selection->inference)
        return least;
    const Trace &trace = document.trace();
    const TimeRange last = trace.spans.time(selection.network()->inferences.back().span);
    return std::max(
        {least, scaledTime(last.duration(), inferencesInView), scaledTime(trace.extent.end - last.begin, 1.25)});
}

void Session::goToNewest()
{
    // When the network on show has gone, the newest that runs takes its place.
    const Trace &trace = document.trace();
    Selection next = *selection;
    const auto lastRun = [&](NetworkId id) {
        return trace[id].inferences.empty() ? -maxTime : trace.spans.time(trace[id].inferences.back().span).end;
    };
    constexpr Nanoseconds longSilence = 3'000'000'000;
    for (const NetworkId id : trace.networkIds()) {
        const NetworkInfo &shown = trace[*next.network].info;
        const bool isRestarted = trace[id].info.process != shown.process &&
                                 trace[id].info.loadedAt > lastRun(*next.network) && trace[id].inferences.size() > 2;
        const bool isGone = shown.unloadedAt || isRestarted || lastRun(*next.network) < lastRun(id) - longSilence;
        if (isGone && lastRun(id) > lastRun(*next.network))
            next = selection.within(id);
    }
    if (next.network && !trace[*next.network].inferences.empty())
        next.inference = toId<InferenceId>(trace[*next.network].inferences.endRow() - 1);
    next.span.reset();
    selection.apply(next);
    time.showNewest(time.visibleRange().duration());
}

void Session::follow()
{
    setPaused(false);
    document.m_isFollowing = true;
    if (document.isFollowing()) {
        selection.apply({.network = selection->network, .layer = selection->layer});
        goToNewest();
        time.showNewest(std::max(time.visibleRange().duration(), liveWidth()));
    }
    emit document.liveStateChanged();
}

void Session::setPaused(bool isPaused)
{
    if (std::exchange(document.m_isPaused, isPaused) == isPaused)
        return;
    if (!isPaused && m_heldBack)
        setSnapshot(std::exchange(m_heldBack, nullptr));
    emit document.liveStateChanged();
}

} // namespace layerline
