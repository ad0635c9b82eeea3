#pragma once

#include "model/nnapi/tags.h"
#include "views/state/uses.h"

namespace layerline {

// A cell of the layer x phase table. Without a layer, it is in the row of all layers.
struct PhaseCell {
    std::optional<nnapi::StackLayer> layer;
    nnapi::Phase phase = nnapi::Phase::Overall;

    bool operator==(const PhaseCell &) const = default;
};

// The NNAPI accounts of the capture on show, kept up to date off the UI thread, and the way that they colour, filter
// and highlight its spans.
class Phases : public QObject, public Uses<OpenDocument, VisibleTime, Highlights>
{
    Q_OBJECT

public:
    enum class Colouring : std::uint8_t { Layer, Phase, Name };
    struct Result {
        TracePtr trace;
        nnapi::Accounts accounts;
        nnapi::Tags tags;
    };
    // Cells of one run's table. Without a section, of the whole run.
    struct Highlight {
        std::size_t run = 0;
        std::optional<nnapi::Section> section;
        std::vector<PhaseCell> cells;

        bool operator==(const Highlight &) const = default;
    };

    explicit Phases(const Uses &state);

    // Null unless the capture has NNAPI marks.
    const std::shared_ptr<const Result> &result() const { return m_result; }

    bool followsAosp() const { return m_followsAosp; }
    void setFollowsAosp(bool follows);
    Colouring colouring() const { return m_colouring; }
    void setColouring(Colouring colouring);
    bool hidesOthers() const { return m_hidesOthers; }
    void setHidesOthers(bool hides);

    // Dims all other spans, and moves the timeline if it shows none of these. No cells clears it.
    void highlight(Highlight highlight);
    std::optional<std::size_t> highlightedCount() const;

    static QColor colourOf(nnapi::StackLayer layer);
    static QColor colourOf(nnapi::Phase phase);

signals:
    void resultChanged();
    void styleChanged();

private:
    struct Highlighted {
        std::vector<bool> spans; // By row.
        std::size_t count = 0;
        std::optional<TimeRange> extent;
        bool isInView = false;
    };

    void account();
    void findHighlighted(bool reveals);
    void applyStyle();

    std::shared_ptr<const Result> m_result;
    bool m_followsAosp = false;
    Colouring m_colouring = Colouring::Layer;
    bool m_hidesOthers = false;
    Highlight m_highlight;
    std::shared_ptr<const Highlighted> m_highlighted;
    Job m_accountsJob;
    Job m_highlightJob;
};

} // namespace layerline
