#include "views/analysis/baseline.h"

#include "model/graph/wording.h"
#include "model/statistics/robust.h"
#include "views/kit/strings.h"

namespace layerline {
namespace {

GraphColouring colouringOf(const std::shared_ptr<const Comparison> &comparison)
{
    auto rows = std::make_shared<std::vector<const LayerChange *>>(comparison->changed.graph().layers.size());
    for (const LayerChange &row : comparison->layers) {
        if (row.layer.changed)
            (*rows)[raw(*row.layer.changed)] = &row;
    }
    const auto valueOf = [comparison, rows](std::span<const LayerId> layers) -> std::optional<GraphColouring::Value> {
        // A folded node has the colour of the costliest change within it, and the cost of them all.
        const LayerChange *shown = nullptr;
        double cost = 0;
        const auto weight = [](const LayerChange *row) {
            return std::pair(row->change != Change::Same, std::abs(row->cost));
        };
        for (const LayerId id : layers) {
            const LayerChange *row = raw(id) < rows->size() ? (*rows)[raw(id)] : nullptr;
            if (row && (!shown || weight(row) > weight(shown)))
                shown = row;
            cost += row && row->change != Change::Same ? static_cast<double>(row->cost) : 0;
        }
        const auto label = [&](const std::string &ofOne) {
            return layers.size() > 1 ? formatChange(scaledTime(1, cost)) : ofOne;
        };
        if (shown && shown->change == Change::Added)
            return GraphColouring::Value{0.3, label("added")};
        if (!shown || !shown->ownRatio)
            return std::nullopt;
        if (shown->change == Change::Same)
            return GraphColouring::Value{0, shown->pValue ? "same" : formatRatio(*shown->ownRatio) + "?"};
        const double doublings = std::log2(*shown->ownRatio);
        return GraphColouring::Value{std::copysign(std::clamp(std::abs(doublings), 0.45, 1.0), doublings),
                                     label(formatRatio(*shown->ownRatio))};
    };
    return {"Change", "faster", "slower", true, valueOf};
}

// `earlier`, which may be null, saves a pass over the baseline each time that the new side grows.
std::optional<Costs> counterpartIn(const TracePtr &base, const Trace &trace, NetworkId network,
                                   const Coverage &coverage, const Comparison *earlier, const std::stop_token &stop)
{
    const std::optional<NetworkId> partner = matchNetworks(*base, trace)[raw(network)].base;
    if (!partner)
        return std::nullopt;
    const InferenceRange range = coverage.rangeIn(*base, *partner);
    if (earlier && earlier->base.statistics.network == partner && earlier->base.statistics.range == range)
        return earlier->base;
    return Costs::of(base, *partner, range, stop);
}

} // namespace

Baseline::Baseline(const Uses &state, QObject *parent) : QObject(parent), Uses(state)
{
    connect(&m_document, &OpenDocument::wasReset, this, [this] {
        m_range.reset();
        forget();
    });
    connect(&m_selection, &SelectionState::changed, this, &Baseline::follow);
    connect(&m_summaries, &Summaries::changed, this, &Baseline::follow);
}

void Baseline::setCapture(TracePtr trace, const QString &name)
{
    m_capture = std::move(trace);
    m_name = name;
    m_range.reset();
    forget();
    follow();
}

void Baseline::setRange(InferenceRange range)
{
    m_capture.reset();
    m_range = range;
    m_rangeNetwork = *m_selection->network;
    forget();
    follow();
}

void Baseline::clear()
{
    setCapture(nullptr, {});
}

std::optional<Baseline::Question> Baseline::question() const
{
    const Selection &selection = *m_selection;
    if (!isSet() || !selection.network)
        return std::nullopt;
    const InferenceId first = m_document->rangeOf(*selection.network).first;
    InferenceRange range = selection.range.value_or(InferenceRange{.first = first});
    if (m_range && range.first < m_range->end && m_range->first < range.end) {
        // The sides must not share inferences: take what follows the baseline, or else what precedes it.
        range = {.first = m_range->end};
        if (range.rowsIn(*m_selection.network()).empty())
            range = {first, m_range->first};
    }
    return Question{*selection.network, range, m_document->coverage};
}

void Baseline::follow()
{
    if (m_range && m_rangeNetwork != m_selection->network) {
        m_range.reset();
        forget();
    }
    const std::optional<Question> asked = question();
    if (m_asked && (!asked || asked->network != m_asked->network))
        forget();
    // New statistics are the sign of new data, at a pace that the machine can keep.
    if (!asked || (asked == m_asked && m_askedAt == m_summaries.current()))
        return;
    if (std::exchange(m_asked, asked) != asked)
        m_job.cancel();
    m_askedAt = m_summaries.current();
    m_job.refresh(
        [trace = m_document->recorded(), capture = m_capture, range = m_range, earlier = m_comparison,
         asked = *asked](const std::stop_token &stop) -> std::shared_ptr<const Comparison> {
            std::optional<Costs> base =
                capture ? counterpartIn(capture, *trace, asked.network, asked.coverage, earlier.get(), stop)
                        : Costs::of(trace, asked.network, *range, stop);
            Costs current = Costs::of(trace, asked.network, asked.range, stop);
            if (!base || !base->hasTimes() || !current.hasTimes() || stop.stop_requested())
                return nullptr;
            return std::make_shared<const Comparison>(compare(std::move(*base), std::move(current), stop));
        },
        [this](std::shared_ptr<const Comparison> comparison) {
            m_isAnswered = true;
            adopt(std::move(comparison));
        });
}

void Baseline::forget()
{
    m_job.cancel();
    m_asked.reset();
    m_isAnswered = false;
    adopt(nullptr);
}

void Baseline::adopt(std::shared_ptr<const Comparison> comparison)
{
    const bool hadOne = std::exchange(m_comparison, std::move(comparison)) != nullptr;
    if (hadOne || m_comparison)
        m_highlights.set(&Emphasis::graphColouring,
                         m_comparison ? std::optional(colouringOf(m_comparison)) : std::nullopt);
    emit changed();
}

QString Baseline::title() const
{
    if (!m_comparison)
        return {};
    const QString base = plain(m_comparison->base.coverage());
    return tr("Base: %1. New: %2.")
        .arg(m_capture ? m_name + ", " + base : base, plain(m_comparison->changed.coverage()));
}

QString Baseline::whyNone() const
{
    if (!isSet())
        return tr("To see what changed, open an earlier capture as the baseline (Ctrl+B), or drag over some inferences "
                  "and make them the baseline (B).");
    if (!m_selection.network())
        return tr("This capture has no network to compare.");
    if (!m_isAnswered)
        return tr("Comparing…");
    return m_capture ? tr("Nothing in %1 can be compared with this network: one of the two never ran.").arg(m_name)
                     : tr("There are no inferences on one side. Pick a smaller range as the baseline.");
}

} // namespace layerline
