#pragma once

#include "model/analysis/summary.h"
#include "views/state/open_document.h"

namespace layerline {

// Which inferences the graph and the tables speak of.
enum class Scope : std::uint8_t { All, Inference, Range };

// The inference, range and layer are those of `network`.
struct Selection {
    std::optional<NetworkId> network;
    std::optional<InferenceId> inference;
    std::optional<InferenceRange> range;
    Scope scope = Scope::All;
    std::optional<LayerId> layer;
    // At most one of these four is set.
    std::optional<SpanId> span;
    std::optional<EntityRef> entity;
    std::optional<TrackId> track;
    std::optional<CounterId> counter;

    bool operator==(const Selection &) const = default;
};

struct LayerRef {
    NetworkId network{};
    LayerId layer{};

    auto operator<=>(const LayerRef &) const = default;
};

// Owns what the user has chosen, with its history, and what the pointer is over.
class SelectionState : public QObject
{
    Q_OBJECT

public:
    explicit SelectionState(OpenDocument &document) : m_document(document) {}

    const Selection &operator*() const { return m_selection; }
    const Selection *operator->() const { return &m_selection; }
    const Network *network() const { return m_selection.network ? &trace()[*m_selection.network] : nullptr; }

    void selectNetwork(NetworkId network);
    void selectInference(InferenceId inference);
    void selectRange(InferenceRange range);
    void selectLayer(LayerId layer) { selectLayer({*m_selection.network, layer}); }
    void selectLayer(LayerRef layer);
    // The timeline goes to the span, and an inference's own narrows the scope to that inference, unless that would pull
    // the view from under the user.
    enum class From : std::uint8_t { Elsewhere, Table, Timeline };
    void selectSpan(SpanId span, From from = From::Elsewhere);
    void selectEntity(const EntityRef &entity);
    void selectTrack(TrackId track);
    void selectCounter(CounterId counter);
    // What it talks about.
    void selectEvidence(const Summary &summary, const Finding &finding);
    void setScope(Scope scope);
    void clearSelection();
    bool canGoBack() const { return m_historyPosition > 0; }
    bool canGoForward() const { return m_historyPosition + 1 < m_history.size(); }
    void walkHistory(int steps);
    InferenceRange scopeRange() const;
    // The selected span, or else the selected layer's in the selected inference.
    std::optional<SpanId> focusSpan() const;
    // The stretch of time that the selection stands for.
    std::optional<TimeRange> selectedTime() const;
    TimeRange rangeTime(InferenceRange range) const;

    const std::optional<LayerRef> &hoveredLayer() const { return m_hoveredLayer; }
    void hoverLayer(std::optional<LayerRef> layer);

signals:
    void changed();
    void networkChanged(); // Before changed().
    // The user chose something: scroll it into view. Not emitted when the selection only follows live data.
    void revealRequested();
    void timeWanted(layerline::TimeRange time, bool alwaysFit);
    void cleared();
    void layersSingledOut(const std::vector<layerline::LayerId> &layers);
    void hoverChanged();

private:
    friend class Session; // It chooses until the user does.
    const Trace &trace() const { return m_document.trace(); }
    Selection within(NetworkId network) const;
    Selection validated(Selection selection) const;
    void choose(const Selection &selection);
    void apply(const Selection &selection);
    void showFocus();

    OpenDocument &m_document;
    Selection m_selection;
    std::vector<Selection> m_history{1};
    std::size_t m_historyPosition = 0;
    std::optional<LayerRef> m_hoveredLayer;
};

} // namespace layerline
