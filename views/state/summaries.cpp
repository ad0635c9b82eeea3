#include "views/state/summaries.h"

#include "model/statistics/robust.h"

namespace layerline {

Summaries::Summaries(const OpenDocument &document, const SelectionState &selection)
    : m_document(document), m_selection(selection)
{
    connect(&document, &OpenDocument::coverageChanged, this, [this] {
        m_allJob.cancel();
        computeAll();
    });
    connect(&selection, &SelectionState::networkChanged, this, [this] {
        m_scoped.reset();
        m_scopedJob.cancel();
        emit changed();
    });
    connect(&selection, &SelectionState::changed, this, &Summaries::computeScoped);
    connect(this, &Summaries::changed, this, [this] {
        if (current() != m_missesOf)
            computeMisses();
    });
    connect(&document, &OpenDocument::budgetChanged, this, [this] {
        m_missesJob.cancel();
        computeMisses();
    });
}

void Summaries::clear()
{
    m_allJob.cancel();
    m_scopedJob.cancel();
    m_all.clear();
    m_scoped.reset();
    m_scopeAsked.reset();
}

double Summaries::heatOf(LayerRef layer) const
{
    const std::size_t network = raw(layer.network);
    const Nanoseconds self = network < m_all.size() ? m_all[network]->statistics[layer.layer].self : 0;
    return self > 0 ? ratioOf(self, m_heaviest[network]) : 0;
}

void Summaries::computeAll()
{
    m_allJob.refresh([document = *m_document](const std::stop_token &stop) { return summarise(document, stop); },
                     [this](std::vector<SummaryPtr> all) {
                         m_all = std::move(all);
                         m_heaviest.assign(m_all.size(), 0);
                         for (std::size_t network = 0; network < m_all.size(); ++network) {
                             for (const LayerStatistics &layer : m_all[network]->statistics.layers)
                                 m_heaviest[network] = std::max(m_heaviest[network], layer.self);
                         }
                         emit changed();
                     });
}

void Summaries::computeMisses()
{
    m_missesOf = current();
    if (!m_missesOf || !m_missesOf->typical || !m_document->budget) {
        m_missesJob.cancel();
        if (std::exchange(m_misses, std::nullopt))
            emit missesChanged();
        return;
    }
    m_missesJob.refresh([summary = m_missesOf, budget = *m_document->budget](
                            const std::stop_token &stop) { return Misses::of(*summary, budget, stop); },
                        [this](Misses misses) {
                            m_misses = std::move(misses);
                            emit missesChanged();
                        });
}

void Summaries::computeScoped()
{
    if (m_selection->scope == Scope::All) {
        m_scopedJob.cancel();
        m_scopeAsked.reset();
        if (std::exchange(m_scoped, nullptr))
            emit changed();
        return;
    }
    // A range that has ended gains nothing from a new snapshot, but must not keep spans that have been let go.
    const std::tuple asked(m_selection.network()->graph.get(), m_document.trace().spans.firstRow(),
                           m_selection.scopeRange());
    if (std::exchange(m_scopeAsked, asked) == asked)
        return;
    if (!m_document.isFollowing())
        m_scopedJob.cancel();
    m_scopedJob.refresh(
        [trace = m_document->trace(), network = *m_selection->network,
         range = m_selection.scopeRange()](const std::stop_token &stop) {
            return std::make_shared<const Costs>(Costs::of(trace, network, range, stop));
        },
        [this](CostsPtr costs) {
            m_scoped = std::move(costs);
            emit changed();
        });
}

} // namespace layerline
