#include "views/state/span_text.h"

#include "model/operators/macs.h"
#include "views/kit/strings.h"
#include "views/kit/theme.h"

#include <cmath>

namespace layerline {

QString inferenceTitle(InferenceId inference)
{
    return QObject::tr("Inference %1").arg(raw(inference));
}

bool addsToInferenceTitle(std::string_view name)
{
    return name != "Inference";
}

QString spanTitle(const Trace &trace, SpanId span)
{
    const Site &site = trace.siteOf(span);
    if (const auto inference = site.role == SiteRole::Inference ? trace.inferenceOf(span) : std::nullopt) {
        const QString title = inferenceTitle(inference->inference);
        return addsToInferenceTitle(trace.nameOf(site)) ? title + " · " + plain(trace.nameOf(site)) : title;
    }
    return plain(trace.nameOf(site));
}

QString spanDurationText(const Span &span, bool isExact)
{
    const QString duration = isExact ? exactText(span.time.duration()) : durationText(span.time.duration());
    if (span.state == SpanState::Instant)
        return QObject::tr("instant");
    return span.state == SpanState::Unfinished ? QObject::tr("unfinished, over %1").arg(duration) : duration;
}

QString SpanLook::tooltipOf(SpanId id) const
{
    const Trace &trace = m_document.trace();
    const Span span = trace.spans[id];
    const Site &site = trace[span.site];
    QStringList lines{spanDurationText(span, true)};
    if (const SummaryPtr summary = site.network && hasDuration(span.state) ? m_summaries.of(*site.network) : nullptr) {
        const auto usual = site.role == SiteRole::Inference ? summary->statistics.latency
                           : site.executedLayer()           ? summary->statistics[*site.layer].durations
                                                            : std::nullopt;
        if (usual)
            lines << QObject::tr("%1 against the median of %2")
                         .arg(againstText(span.time.duration(), usual->typical()), durationText(usual->typical()));
    }
    lines << (span.state == SpanState::Unplaced
                  ? QObject::tr("Its start was not measured")
                  : QObject::tr("At %1").arg(exactText(span.time.begin - m_document.origin())));
    if (site.category != StringId::Empty)
        lines << plain(trace.strings[site.category]);
    return tooltip(spanTitle(trace, id), lines);
}

std::optional<LayerRef> layerOf(const Trace &trace, SpanId span)
{
    const Site &site = trace.siteOf(span);
    return site.layer ? std::optional(LayerRef{*site.network, *site.layer}) : std::nullopt;
}

QColor SpanLook::colourOf(SpanId span) const
{
    const Trace &trace = m_document.trace();
    const SpanStyle &style = m_highlights->spanStyle;
    const Site &site = trace.siteOf(span);
    std::optional<QColor> colour = style.colour ? style.colour(trace, span) : std::nullopt;
    if (!colour && site.role == SiteRole::Inference) {
        colour = theme().neutralSpan;
    } else if (!colour && site.executedLayer() && trace[*site.network].graph->hasLayers) {
        colour = theme().time(m_summaries.heatOf({*site.network, *site.layer}));
    } else if (!colour) {
        // Beside layers, whose colour means time, other spans keep in the background.
        const bool isBesideLayers = m_selection.network() && m_selection.network()->graph->hasLayers;
        colour = blend(theme().categoryOf(trace.nameOf(site)), theme().neutralSpan, isBesideLayers ? 0.65 : 0);
    }

    const std::vector<LayerRef> &matches = m_highlights->searchMatches;
    const bool missesSearch =
        !matches.empty() && site.layer && !std::ranges::binary_search(matches, LayerRef{*site.network, *site.layer});
    const std::optional<std::string> &backend = m_highlights->onlyBackend;
    const bool isOfOther = backend && site.layer && (*trace[*site.network].graph)[*site.layer].backend != backend;
    const bool isDimmed = missesSearch || isOfOther || (style.isHighlighted && !style.isHighlighted(trace, span));
    return isDimmed ? blend(*colour, theme().surface, 0.78) : *colour;
}

bool SpanLook::isHidden(SpanId span) const
{
    return m_highlights->spanStyle.isHidden && m_highlights->spanStyle.isHidden(m_document.trace(), span);
}

QString shapeText(const TensorInfo &tensor)
{
    return tensor.shape.empty() ? QObject::tr("scalar") : plain(formatShape(tensor.shape, "×"));
}

QString againstText(Nanoseconds duration, Nanoseconds median)
{
    if (median == 0)
        return duration == 0 ? "0%" : "+" + durationText(duration);
    const double ratio = static_cast<double>(duration) / static_cast<double>(median);
    const long percent = ratio < 3 ? std::lround((ratio - 1) * 100) : 0;
    if (ratio >= 3)
        return QString("%1×").arg(ratio, 0, 'f', ratio < 10 ? 1 : 0);
    return QString("%1%2%").arg(percent > 0 ? "+" : percent < 0 ? "−" : "").arg(std::abs(percent));
}

} // namespace layerline
