#pragma once

#include "model/analysis/budget.h"
#include "model/analysis/summary.h"
#include "views/state/selection.h"

namespace layerline {

// Owns the statistics. They are computed off the UI thread, so they are null for a moment, and a little behind the
// document while data arrives.
class Summaries : public QObject
{
    Q_OBJECT

public:
    Summaries(const OpenDocument &document, const SelectionState &selection);

    // Of the selected network, over the inferences that the document counts.
    SummaryPtr current() const { return m_selection->network ? of(*m_selection->network) : nullptr; }
    SummaryPtr of(NetworkId network) const { return raw(network) < m_all.size() ? m_all[raw(network)] : nullptr; }
    // The same with what a live capture has let go of.
    CostsPtr wholeRun() const
    {
        const SummaryPtr summary = current();
        return summary && summary->wholeRun ? summary->wholeRun : summary;
    }
    // That, or the costs of the selection's scope.
    CostsPtr scoped() const { return m_scoped ? m_scoped : wholeRun(); }
    // Of current(), if the document has a budget.
    const std::optional<Misses> &misses() const { return m_misses; }
    // From 0 to 1: a layer's self time against the heaviest of its network.
    double heatOf(LayerRef layer) const;

signals:
    void changed();
    void missesChanged();

private:
    friend class Session;
    void clear();
    void computeAll();
    void computeScoped();
    void computeMisses();

    const OpenDocument &m_document;
    const SelectionState &m_selection;
    std::vector<SummaryPtr> m_all; // By network, as is the next.
    std::vector<Nanoseconds> m_heaviest;
    CostsPtr m_scoped;
    std::optional<std::tuple<const Graph *, std::size_t, InferenceRange>> m_scopeAsked;
    Job m_allJob;
    Job m_scopedJob;
    std::optional<Misses> m_misses;
    SummaryPtr m_missesOf;
    Job m_missesJob;
};

} // namespace layerline
