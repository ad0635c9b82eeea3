#pragma once

#include "views/kit/job.h"
#include "views/state/selection.h"

#include <QObject>

namespace layerline {

using StatisticsPtr = std::shared_ptr<const NetworkStatistics>;

// The snapshot on show, and all that the user has chosen in it. Views observe this and never call each other. Whatever
// it holds is valid in trace() by the time any signal is emitted.
class Session : public QObject
{
    Q_OBJECT

public:
    Session();

    // --- The capture. There always is one: an empty trace when nothing is open.
    const Trace &trace() const { return *m_trace; }
    const TracePtr &snapshot() const { return m_trace; }
    // Starts afresh. A live capture is followed until the user takes over.
    void reset(bool isLive = false);
    // A later state of the same capture, in which ids mean the same.
    void setSnapshot(TracePtr snapshot);
    // Changes what every snapshot says of its layers before the views see it, until the next reset. Ids must keep their
    // meaning. source() is the snapshot on show as it came.
    using Lens = std::function<TracePtr(const TracePtr &)>;
    void setLens(Lens lens);
    const TracePtr &source() const { return m_source; }
    bool isLive() const { return m_isLive && !m_trace->isComplete; }
    bool isFollowing() const { return isLive() && m_isFollowing; }
    void setFollowing(bool follows);
    // Freezes the view only: the newest snapshot waits.
    bool isPaused() const { return m_isPaused; }
    void setPaused(bool paused);

    // --- The selection. Choosing anything stops following.
    const Selection &selection() const { return m_selection; }
    const Network *network() const { return m_selection.network ? &trace()[*m_selection.network] : nullptr; }
    void selectNetwork(NetworkId network);
    void selectInference(InferenceId inference);
    void selectRange(InferenceRange range);
    void selectLayer(LayerId layer) { selectLayer({*m_selection.network, layer}); }
    void selectLayer(LayerRef layer);
    // An inference's own span narrows the scope to that inference, unless that would pull a table from under the user.
    enum class KeepsScope : std::uint8_t { No, Yes };
    void selectSpan(SpanId span, KeepsScope keepsScope = KeepsScope::No);
    void selectEntity(const EntityRef &entity);
    void selectTrack(TrackId track);
    void selectCounter(CounterId counter);
    void setScope(Scope scope);
    void clearSelection();
    bool canGoBack() const { return m_historyPosition > 0; }
    bool canGoForward() const { return m_historyPosition + 1 < m_history.size(); }
    void walkHistory(int steps);
    // The selected span, or else the selected layer's in the selected inference.
    std::optional<SpanId> focusSpan() const;
    // The stretch of time that the selection stands for.
    std::optional<TimeRange> selectedTime() const;
    TimeRange rangeTime(InferenceRange range) const;

    const std::optional<LayerRef> &hoveredLayer() const { return m_hoveredLayer; }
    void hoverLayer(std::optional<LayerRef> layer);

    // --- Time.
    Nanoseconds origin() const { return m_origin.value_or(0); } // What the ruler calls zero.
    TimeRange visibleRange() const { return m_visible; }
    void setVisibleRange(TimeRange range);
    void fit(TimeRange range);
    // About the pointer if it is over the timeline. A factor below 1 zooms in.
    void zoom(double factor);
    void pan(double fractionOfView);
    void setPointerTime(std::optional<Nanoseconds> time) { m_pointerTime = time; }
    const std::optional<TimeRange> &measurement() const { return m_measurement; }
    void setMeasurement(std::optional<TimeRange> range);
    const std::vector<TimeRange> &marks() const { return m_marks; }
    void toggleMark(TimeRange range);
    void clearMarks();

    // --- Computed off the UI thread, so null for a moment, and while data arrives a little behind trace().
    // Of the selected network, over all inferences but the skipped ones.
    const StatisticsPtr &statistics() const { return m_statistics; }
    // The same over the selection's scope.
    const StatisticsPtr &scopedStatistics() const { return m_selection.scope == Scope::All ? m_statistics : m_scoped; }
    InferenceRange scopeRange() const;
    QString scopeText() const;
    // How many of the selected network's first inferences statistics leave out.
    std::uint32_t skippedInferences() const { return m_skipped; }
    void setSkippedInferences(std::uint32_t count);
    const std::shared_ptr<const EntityIndex> &entities() const { return m_entities; }
    // From 0 to 1: a layer's time against the heaviest of its network.
    std::optional<double> heatOf(LayerRef layer) const;

    // --- Decoration.
    const Annotations &annotations() const { return m_annotations; }
    void annotate(const std::function<void(Annotations &)> &edit);
    const SpanStyle &spanStyle() const { return m_spanStyle; }
    void setSpanStyle(SpanStyle style);
    const std::vector<LayerRef> &searchMatches() const { return m_searchMatches; } // Sorted.
    void setSearchMatches(std::vector<LayerRef> layers);

signals:
    void wasReset(); // Then traceChanged() and selectionChanged() follow.
    void traceChanged();
    void selectionChanged();
    // The user chose something: scroll it into view. Not emitted when the selection only follows live data.
    void revealRequested();
    void hoverChanged();
    void timeChanged(); // The visible range, the measurement or the marks.
    void statisticsChanged();
    void entitiesChanged();
    void decorationChanged();
    void liveStateChanged();

private:
    enum class Cause : std::uint8_t { User, History, Data };

    void show(TracePtr snapshot);
    void replacePreview(TracePtr snapshot);
    Selection within(NetworkId network) const;
    void choose(const Selection &selection);
    void apply(const Selection &selection, Cause cause);
    Selection validated(Selection selection) const;
    void chooseFirstScreen();
    void follow();
    void moveView(TimeRange range);
    void bringIntoView(TimeRange time, bool alwaysFit);
    void computeOverall();
    void computeScoped();

    TracePtr m_trace;
    TracePtr m_source;
    Lens m_lens;
    TracePtr m_heldBack;
    bool m_isLive = false;
    bool m_isFollowing = true;
    bool m_isPaused = false;
    bool m_userHasActed = false;
    bool m_hasFirstScreen = false;

    Selection m_selection;
    std::vector<Selection> m_history;
    std::size_t m_historyPosition = 0;
    std::optional<LayerRef> m_hoveredLayer;

    std::optional<Nanoseconds> m_origin;
    TimeRange m_visible{0, 1'000'000};
    std::optional<Nanoseconds> m_pointerTime;
    std::optional<TimeRange> m_measurement;
    std::vector<TimeRange> m_marks;

    std::uint32_t m_skipped = 0;
    StatisticsPtr m_statistics;
    StatisticsPtr m_scoped;
    std::vector<std::vector<double>> m_heat; // By network and layer.
    std::shared_ptr<const EntityIndex> m_entities;
    Job m_overallJob;
    Job m_scopedJob;
    Job m_entitiesJob;

    Annotations m_annotations;
    SpanStyle m_spanStyle;
    std::vector<LayerRef> m_searchMatches;
};

} // namespace layerline
