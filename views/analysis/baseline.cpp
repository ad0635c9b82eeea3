#include "views/analysis/baseline.h"

#include "model/graph/wording.h"
#include "model/statistics/latency.h"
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
        const auto label = [&](const QString &ofOne) {
            return layers.size() > 1 ? plain(formatChange(scaledTime(1, cost))) : ofOne;
        };
        if (shown && shown->change == Change::Added)
            return GraphColouring::Value{0.3, label(Baseline::tr("added"))};
        if (!shown || !shown->ownRatio)
            return std::nullopt;
        if (shown->change == Change::Same)
            return GraphColouring::Value{0, shown->pValue ? Baseline::tr("same")
                                                          : plain(formatRatio(*shown->ownRatio)) + "?"};
        const double doublings = std::log2(*shown->ownRatio);
        return GraphColouring::Value{std::copysign(std::clamp(std::abs(doublings), 0.45, 1.0), doublings),
                                     label(plain(formatRatio(*shown->ownRatio)))};
    };
    return {Baseline::tr("Change"), Baseline::tr("faster"), Baseline::tr("slower"), true, valueOf};
}

QString rangeText(const ComparedSide &side)
{
    const auto rows = side.statistics.range.rowsIn(side.network());
    return rows.size() == 1 ? Baseline::tr("inference %1").arg(rows.front())
           : rows.empty()   ? Baseline::tr("the whole capture")
                            : Baseline::tr("inferences %1 to %2").arg(rows.front()).arg(rows.back());
}

// `earlier`, which may be null, saves a pass over the baseline each time that the new side grows.
std::optional<ComparedSide> counterpartIn(const TracePtr &base, const Trace &trace, NetworkId network, bool skipsWarmUp,
                                          const Comparison *earlier, const std::stop_token &stop)
{
    const std::optional<NetworkId> partner = matchNetworks(*base, trace)[raw(network)].base;
    if (!partner)
        return std::nullopt;
    const std::optional<WarmUp> warmUp = skipsWarmUp ? findWarmUp((*base)[*partner]) : std::nullopt;
    const InferenceRange range{.first = InferenceId{warmUp ? warmUp->count : 0}};
    if (earlier && earlier->base.statistics.network == partner && earlier->base.statistics.range == range)
        return earlier->base;
    return ComparedSide::of(base, *partner, range, stop);
}

} // namespace

Baseline::Baseline(Session &session, QObject *parent) : QObject(parent), m_session(session)
{
    connect(&session, &Session::wasReset, this, [this] {
        m_range.reset();
        forget();
    });
    for (const auto signal : {&Session::selectionChanged, &Session::statisticsChanged})
        connect(&session, signal, this, &Baseline::follow);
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
    m_rangeNetwork = *m_session.selection().network;
    forget();
    follow();
}

void Baseline::clear()
{
    setCapture(nullptr, {});
}

std::optional<Baseline::Question> Baseline::question() const
{
    const Selection &selection = m_session.selection();
    if (!isSet() || !selection.network)
        return std::nullopt;
    const InferenceId first{m_session.skippedInferences()};
    InferenceRange range = selection.range.value_or(InferenceRange{.first = first});
    if (m_range && range.first < m_range->end && m_range->first < range.end) {
        // The sides must not share inferences: take what follows the baseline, or else what precedes it.
        range = {.first = m_range->end};
        if (range.rowsIn(*m_session.network()).empty())
            range = {first, m_range->first};
    }
    return Question{*selection.network, range, raw(first) > 0};
}

void Baseline::follow()
{
    if (m_range && m_rangeNetwork != m_session.selection().network) {
        m_range.reset();
        forget();
    }
    const std::optional<Question> asked = question();
    if (m_asked && (!asked || asked->network != m_asked->network))
        forget();
    // New statistics are the sign of new data, at a pace that the machine can keep.
    if (!asked || (asked == m_asked && m_askedAt == m_session.statistics()))
        return;
    if (std::exchange(m_asked, asked) != asked)
        m_job.cancel();
    m_askedAt = m_session.statistics();
    m_job.refresh(
        [trace = m_session.snapshot(), capture = m_capture, range = m_range, earlier = m_comparison,
         asked = *asked](const std::stop_token &stop) -> std::shared_ptr<const Comparison> {
            std::optional<ComparedSide> base =
                capture ? counterpartIn(capture, *trace, asked.network, asked.skipsWarmUp, earlier.get(), stop)
                        : ComparedSide::of(trace, asked.network, *range, stop);
            ComparedSide current = ComparedSide::of(trace, asked.network, asked.range, stop);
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
    if (hadOne || m_comparison) {
        m_session.annotate([this](Annotations &annotations) {
            annotations.graphColouring = m_comparison ? std::optional(colouringOf(m_comparison)) : std::nullopt;
        });
    }
    emit changed();
}

QString Baseline::title() const
{
    if (!m_comparison)
        return {};
    const QString base = rangeText(m_comparison->base);
    return tr("Base: %1. New: %2.").arg(m_capture ? m_name + ", " + base : base, rangeText(m_comparison->changed));
}

QString Baseline::whyNone() const
{
    if (!isSet())
        return tr("To see what changed, open an earlier capture as the baseline (Ctrl+B), or drag over some inferences "
                  "and make them the baseline (B).");
    if (!m_session.network())
        return tr("This capture has no network to compare.");
    if (!m_isAnswered)
        return tr("Comparing…");
    return m_capture ? tr("Nothing in %1 can be compared with this network: one of the two never ran.").arg(m_name)
                     : tr("There are no inferences on one side. Pick a smaller range as the baseline.");
}

} // namespace layerline
