#include "views/details/details_text.h"

#include "model/analysis/answer.h"
#include "model/operators/traffic.h"
#include "views/kit/strings.h"
#include "views/kit/theme.h"
#include "views/state/span_text.h"

#include <QCoreApplication>

namespace layerline {
namespace {

constexpr std::size_t mostListed = 40;

// Its arguments named `markup` are HTML; all others are plain text.
class DetailsWriter : Uses<OpenDocument, SelectionState, Summaries>
{
    Q_DECLARE_TR_FUNCTIONS(DetailsWriter)

public:
    explicit DetailsWriter(const Uses &state)
        : Uses(state),
          m_trace(m_document.trace()),
          m_costs(m_selection->scope == Scope::Range ? m_summaries.scoped() : m_summaries.wholeRun())
    {
    }

    Details write()
    {
        if (m_selection->span)
            writeSpan(*m_selection->span);
        else if (m_selection->entity)
            writeEntity(*m_selection->entity);
        else if (m_selection->track)
            writeTrack(*m_selection->track);
        else if (m_selection->counter)
            writeCounter(m_trace[*m_selection->counter]);
        else if (m_selection->layer)
            writeLayer(*m_selection->layer);
        else if (m_selection->scope == Scope::Inference)
            writeSpan((*m_selection.network())[*m_selection->inference].span);
        else if (m_selection->network)
            writeNetwork(*m_selection->network);
        if (!m_details.html.isEmpty())
            m_details.html += "</table>";
        return std::move(m_details);
    }

private:
    static QString muted(const QString &text)
    {
        return QString("<span style='color:%1'>%2</span>").arg(theme().mutedText.name(), text.toHtmlEscaped());
    }

    void title(const QString &text, const QString &kind)
    {
        m_details.html = "<div style='font-size:large; font-weight:600'>" + text.toHtmlEscaped() + "</div><div>" +
                         muted(kind) +
                         "</div><table width='100%' cellspacing='0' cellpadding='1' style='margin-top:2px'>";
    }

    void section(const QString &text)
    {
        m_details.html +=
            "<tr><td colspan='2' style='padding-top:9px; font-weight:600'>" + text.toHtmlEscaped() + "</td></tr>";
    }

    void rawRow(const QString &keyMarkup, const QString &markup)
    {
        m_details.html +=
            "<tr><td width='38%' style='padding-right:6px'>" + keyMarkup + "</td><td>" + markup + "</td></tr>";
    }

    void row(const QString &key, const QString &text) { rawRow(muted(key), text.left(2000).toHtmlEscaped()); }

    QString link(const QString &text, Details::Action action)
    {
        m_details.links.push_back(std::move(action));
        return QString("<a href='#%1' style='text-decoration:none; color:%2'>%3</a>")
            .arg(QString::number(m_details.links.size() - 1), theme().accent.name(), text.toHtmlEscaped());
    }

    QString layerLink(LayerId layer)
    {
        return link(plain(graph()[layer].name), [ref = LayerRef{*m_selection->network, layer}](
                                                    SelectionState &selection) { selection.selectLayer(ref); });
    }

    QString spanLink(const QString &text, SpanId span)
    {
        return link(text, [span](SelectionState &selection) { selection.selectSpan(span); });
    }

    const Graph &graph() const { return *m_selection.network()->graph; }

    // An index may be a snapshot behind, and not hold the span yet.
    const EntityIndex *indexFor(std::optional<SpanId> span) const
    {
        const EntityIndex *index = m_document.entities().get();
        return index && (!span || index->trace().spans.contains(*span)) ? index : nullptr;
    }

    void attributeRows(std::span<const Attribute> attributes, std::initializer_list<std::string_view> leftOut = {})
    {
        for (const auto &[key, value] : attributes | std::views::take(5 * mostListed)) {
            if (std::ranges::count(leftOut, key) == 0)
                row(key.empty() ? tr("label") : plain(key), plain(value));
        }
    }

    void timeRows(const QString &name, Nanoseconds time)
    {
        rawRow(muted(name), exactText(time - m_document.origin()) + "<br>" + muted(tr("clock %1\u00a0ns").arg(time)));
    }

    void statisticsRows(const Distribution &times, CostUnit unit)
    {
        const auto text = [unit](auto cost) { return plain(formatCost(cost, unit)); };
        section(tr("In %1").arg(plain(m_costs->coverage())));
        if (times.count == 1) {
            row(graph().hasTimeline ? tr("Its one run") : tr("Cost"), text(times.total));
            return;
        }
        if (times.median)
            row(tr("Median"), text(*times.median));
        if (times.p95)
            row(times.p99 ? tr("p95, p99") : tr("p95"), text(*times.p95) + (times.p99 ? ", " + text(*times.p99) : ""));
        if (times.min && times.max)
            row(tr("Min, max"), text(*times.min) + ", " + text(*times.max));
        if (!times.hasMean)
            return;
        row(tr("Mean"), text(times.mean) + (times.deviation ? " ± " + text(*times.deviation) : ""));
        row(tr("Total"), tr("%1 in %2").arg(text(times.total), countText(times.count, "run")));
        m_details.distribution = graph().hasTimeline ? std::optional(times) : std::nullopt;
    }

    const NetworkStatistics *statistics() const { return m_costs ? &m_costs->statistics : nullptr; }

    void runRows(SpanId id)
    {
        const Span span = m_trace.spans[id];
        row(tr("Duration"), spanDurationText(span, true));
        if (span.state == SpanState::Unplaced)
            row(tr("Start"), tr("Not measured: it is drawn where it fits"));
        else
            timeRows(span.state == SpanState::Instant ? tr("Time") : tr("Start"), span.time.begin);
        if (span.state == SpanState::Complete)
            timeRows(tr("End"), span.time.end);
        rawRow(muted(tr("Thread")), link(plain(m_trace.title(span.track)),
                                         [span](SelectionState &selection) { selection.selectTrack(span.track); }));
        if (hasDuration(span.state) &&
            (m_trace[span.site].role == SiteRole::Inference || m_trace[span.site].executedLayer()))
            m_details.marked = span.time.duration();
    }

    void identityRows(SpanId id)
    {
        const std::optional<SpanGuids> guids = m_trace.spans.extras(id).guids;
        if (!guids)
            return;
        section(tr("GUIDs"));
        row(tr("Entity"), QString::number(raw(guids->entity)));
        const EntityIndex *index = indexFor(id);
        if (const std::optional<EntityRef> workload = index ? index->workloadOf(id) : std::nullopt) {
            rawRow(muted(tr("Workload")),
                   link(QString::number(raw(workload->key.guid)),
                        [workload](SelectionState &selection) { selection.selectEntity(*workload); }));
        }
        if (guids->endTrack)
            row(tr("Ended on"), plain(m_trace.title(*guids->endTrack)));
        for (const EntityEvent &event : index ? index->eventsOf(*index->entityOf(id)) : std::vector<EntityEvent>())
            row(plain(event.eventClass), QString::number(raw(event.guid)));
    }

    void flowRows(SpanId id)
    {
        const auto touches = [id](const Flow &flow) { return flow.from == id || flow.to == id; };
        for (const Flow &flow : m_trace.flows.values() | std::views::filter(touches) | std::views::take(mostListed)) {
            const SpanId other = flow.from == id ? flow.to : flow.from;
            rawRow(muted(flow.from == id ? tr("Leads to") : tr("Comes from")),
                   spanLink(plain(shortened(m_trace.nameOf(other), 120)), other));
        }
    }

    void writeSpan(SpanId id)
    {
        const Site &site = m_trace.siteOf(id);
        const std::optional<InferenceRef> inference = m_trace.inferenceOf(id);
        QStringList kind;
        if (site.role == SiteRole::Inference)
            kind << (site.network ? plain(m_trace.title(*site.network)) : tr("Of an unknown network"));
        else
            kind << (inference ? tr("In inference %1").arg(raw(inference->inference)) : tr("Span"));
        if (site.category != StringId::Empty)
            kind << plain(m_trace.strings[site.category]);
        title(spanTitle(m_trace, id), kind.join(" · "));
        runRows(id);
        if (inference && site.role != SiteRole::Inference)
            rawRow(muted(tr("Part of")), spanLink(inferenceTitle(inference->inference),
                                                  m_trace[inference->network][inference->inference].span));
        flowRows(id);
        attributeRows(m_trace.attributesOf(id));
        if (const EntityIndex *index = indexFor(id); index && index->entityOf(id))
            attributeRows(index->attributesOf(*index->entityOf(id)), {"name", "type"});

        if (site.role == SiteRole::Inference && inference)
            latencyRows();
        if (m_selection->layer) {
            layerStatisticsRows(*m_selection->layer);
            layerRows(*m_selection->layer);
        }
        identityRows(id);
    }

    void latencyRows()
    {
        if (!statistics() || !statistics()->latency)
            return;
        statisticsRows(*statistics()->latency, CostUnit::Time);
        m_details.distributionTitle = tr("Latency");
        if (statistics()->latency->count == 1 || !graph().hasTimeline)
            return;
        rawRow({}, link(tr("Go to the slowest"), [range = statistics()->range](SelectionState &selection) {
                   if (const auto slowest = slowestInference(*selection.network(), range))
                       selection.selectInference(*slowest);
               }));
    }

    void layerStatisticsRows(LayerId id)
    {
        if (!graph().hasTimes)
            return;
        const LayerStatistics *found = statistics() ? &(*statistics())[id] : nullptr;
        if (!found || !found->durations) {
            row(tr("Runs"), found ? graph().isEstimate   ? tr("The estimate leaves it out")
                                    : graph()[id].parent ? tr("Not timed apart from its container")
                                                         : tr("None completed")
                                  : "…");
            return;
        }
        statisticsRows(*found->durations, graph().costUnit);
        m_details.distributionTitle = tr("Duration");
        if (found->self != found->total())
            row(tr("Self time"), plain(m_costs->format(found->self)));
        row(tr("Share of time"), percentText(statistics()->share(id)));
        if (const std::optional<double> rate = macRate(graph(), id, *found))
            row(tr("MACs/s"), quantityText(*rate));
        for (const auto &[name, time] : found->kernels | std::views::take(mostListed))
            row(tr("Kernel"), plain(m_trace.strings[name]) + ": " + durationText(time));
        if (found->slowest && found->durations->count > 1)
            rawRow({}, spanLink(tr("Go to the slowest"), *found->slowest));
    }

    void layerRows(LayerId id)
    {
        const Layer &layer = graph()[id];
        if (!graph().hasLayers)
            return;
        section(tr("Layer"));
        if (graph().hasTimes)
            row(tr("Backend"), layer.backend ? plain(*layer.backend) : tr("None: it never had a workload"));
        if (layer.fallbackReason)
            row(tr("Fell back"),
                layer.fallbackReason->empty() ? tr("The file does not say why") : plain(*layer.fallbackReason));
        if (layer.parent)
            rawRow(muted(tr("Inside")), layerLink(*layer.parent));
        if (!layer.type().empty())
            row(tr("Operator"), plain(layer.type()));
        for (const std::string &fused : layer.fused)
            row(tr("Fused into it"), plain(fused));
        if (const Boxed<Operation> &operation = layer.operation) {
            for (const auto &[name, tensors] :
                 {std::pair(tr("Input tensor"), &operation->inputs), {tr("Output tensor"), &operation->outputs}}) {
                for (const TensorInfo &tensor : *tensors | std::views::take(mostListed))
                    row(name, shapeText(tensor) + " " + plain(tensor.type));
            }
            if (operation->weightBytes.value_or(0) > 0)
                row(tr("Weights"), quantityText(static_cast<double>(*operation->weightBytes), "B"));
            if (const std::optional<std::uint64_t> bytes = activationBytesOf(*operation))
                row(tr("Activations"), quantityText(static_cast<double>(*bytes), "B"));
            if (operation->macs.value_or(0) > 0)
                row(tr("MACs"), countText(*operation->macs));
            if (!operation->modelName.empty())
                row(tr("Name in model"), plain(operation->modelName));
        }
        attributeRows(layer.attributes);
        std::vector<LayerId> outputs;
        std::ranges::copy_if(graph().ids(), std::back_inserter(outputs),
                             [&](LayerId other) { return std::ranges::count(graph()[other].inputs, id) > 0; });
        for (const auto &[name, layers] : {std::pair(tr("Inputs"), layer.inputs), {tr("Outputs"), outputs}}) {
            QStringList links;
            for (const LayerId other : layers | std::views::take(mostListed))
                links << layerLink(other);
            if (layers.size() > mostListed)
                links << muted(tr("and %1 more").arg(layers.size() - mostListed));
            if (!links.isEmpty())
                rawRow(muted(name), links.join("<br>"));
        }
        if (layer.guid)
            row(tr("GUID"), QString::number(raw(*layer.guid)));
    }

    void writeLayer(LayerId id)
    {
        title(plain(graph()[id].name), tr("Layer of %1").arg(plain(m_trace.title(*m_selection->network))));
        layerStatisticsRows(id);
        layerRows(id);
        if (const std::optional<SpanId> span = m_selection.focusSpan()) {
            section(tr("In inference %1").arg(raw(*m_selection->inference)));
            runRows(*span);
        }
    }

    void wideRow(const QString &markup, int spaceAbove = 0)
    {
        m_details.html +=
            QString("<tr><td colspan='2' style='padding-top:%1px'>").arg(spaceAbove) + markup + "</td></tr>";
    }

    void answerRows()
    {
        constexpr std::size_t mostFindings = 3;
        constexpr std::size_t longestName = 70;
        m_details.leastHeightForHistogram = 600;
        const Answer answer = Answer::of(*m_costs);
        if (!answer.latency.empty()) {
            wideRow("<span style='font-size:x-large; font-weight:600'>" + html(answer.latency) + "</span>", 4);
            wideRow(muted(plain(answer.spreadOver(*m_costs))));
        }
        if (m_summaries.misses() && m_selection->scope == Scope::All)
            wideRow(html(m_summaries.misses()->sentence()), 4);
        if (!answer.costliest.empty())
            section(tr("Where the time goes"));
        if (!answer.operators.empty())
            wideRow(html(answer.operators));
        for (const CostGroup &layer : answer.costliest) {
            const QString name = link(plain(shortened(layer.name, longestName)),
                                      [id = layer.layers[0]](SelectionState &selection) { selection.selectLayer(id); });
            wideRow("<table cellspacing='0'><tr><td width='48'>" +
                    percentText(m_costs->shareOf(layer.totals)).toHtmlEscaped() + "</td><td>" + name +
                    "</td></tr></table>");
        }
        QStringList backends;
        for (const CostGroup &backend : answer.backends)
            backends << plain(backend.name) + "\u00a0" + percentText(m_costs->shareOf(backend.totals));
        if (!backends.isEmpty())
            wideRow(muted(tr("On %1").arg(backends.join(", "))));
        if (!answer.unaccounted.empty())
            wideRow(muted(plain(answer.unaccounted)));

        const SummaryPtr summary = m_summaries.current();
        if (!summary || summary->findings.empty() ||
            (summary->statistics.range != m_costs->statistics.range && m_costs != summary->wholeRun))
            return;
        section(summary->wholeRun ? tr("What to fix in %1").arg(plain(summary->coverage())) : tr("What to fix"));
        for (const Finding &found : summary->findings | std::views::take(mostFindings)) {
            const QString headline = found.layers.empty() && !found.inferences
                                         ? html(found.headline)
                                         : link(plain(found.headline), [summary, &found](SelectionState &selection) {
                                               selection.selectEvidence(*summary, found);
                                           });
            wideRow(headline + "<br>" + muted(plain(found.advice.empty() ? found.evidence : found.advice)), 3);
        }
    }

    void modelRows()
    {
        const Totals totals = m_costs->totalsOf(toVector(graph().ids()));
        if (totals.macs)
            wideRow("<span style='font-size:x-large; font-weight:600'>" +
                        tr("%1 MACs").arg(quantityText(static_cast<double>(*totals.macs))) + "</span>",
                    4);
        if (totals.weightBytes)
            wideRow(muted(tr("%1 of weights").arg(quantityText(static_cast<double>(*totals.weightBytes), "B"))));
        wideRow(tr("A model holds no times. Drop a profile of it on the window to see where they go.").toHtmlEscaped(),
                9);
    }

    void writeNetwork(NetworkId id)
    {
        const Network &network = m_trace[id];
        QString sizes = countText(graph().layers.size(), graph().noun());
        if ((graph().hasLayers && graph().hasTimeline) || !network.inferences.empty())
            sizes += " · " + countText(network.inferences.endRow(), "inference");
        title(plain(m_trace.title(id)), sizes);
        if (m_costs && graph().hasTimes)
            answerRows();
        else if (m_costs)
            modelRows();
        if (statistics() && statistics()->latency && statistics()->latency->count > 1)
            latencyRows();
        if (m_selection->inference)
            m_details.marked = network[*m_selection->inference].latency;
        if (!m_trace[network.info.process].attributes.empty() || network.info.loadedAt || network.info.guid)
            section(plain(m_trace.title(network.info.process)));
        attributeRows(m_trace[network.info.process].attributes);
        if (network.info.loadedAt)
            timeRows(tr("Loaded"), *network.info.loadedAt);
        if (network.info.unloadedAt)
            timeRows(tr("Unloaded"), *network.info.unloadedAt);
        if (network.info.guid) {
            row(tr("Network GUID"), QString::number(raw(*network.info.guid)));
            if (const EntityIndex *index = indexFor({}))
                attributeRows(index->attributesOf({{network.info.process, *network.info.guid}}), {"name", "type"});
        }
    }

    void writeEntity(const EntityRef &entity)
    {
        const EntityIndex *index = indexFor(entity.span);
        if (!index)
            return;
        const std::vector<Attribute> attributes = index->attributesOf(entity);
        const std::string_view name = findAttribute(attributes, "name");
        title(name.empty() ? tr("Entity %1").arg(raw(entity.key.guid)) : plain(name),
              plain(findAttribute(attributes, "type")));
        row(tr("GUID"), QString::number(raw(entity.key.guid)));
        attributeRows(attributes, {"name", "type"});
        if (m_selection->layer)
            rawRow(muted(tr("Layer")), layerLink(*m_selection->layer));
        const std::vector<EntityLink> links = index->factLinks(entity.key);
        const std::array kinds{tr("Connects to"), tr("Child"), tr("Execution"), tr("Uses data of"), tr("Waits for")};
        for (const EntityLink &other : links | std::views::take(mostListed)) {
            rawRow(muted(kinds[raw(other.kind)]),
                   link(tr("Entity %1").arg(raw(other.other)),
                        [key = EntityKey{entity.key.process, other.other}](SelectionState &selection) {
                            selection.selectEntity({key});
                        }));
        }
        const std::vector<EntityEvent> events = index->eventsOf(entity);
        if (!events.empty())
            section(countText(events.size(), "event"));
        for (const EntityEvent &event : events | std::views::take(mostListed))
            timeRows(plain(event.eventClass), event.time);
    }

    void writeTrack(TrackId id)
    {
        const Track &track = m_trace[id];
        title(plain(m_trace.title(id)), plain(m_trace.title(track.info.process)));
        std::size_t spans = 0;
        for (const Lane &lane : track.lanes)
            spans += lane.spans.size();
        row(tr("Spans"), countText(spans));
        if (!track.lanes.empty()) {
            const ColumnView<SpanId> &top = track.lanes.front().spans;
            rawRow(muted(tr("First")), spanLink(spanTitle(m_trace, top.front()), top.front()));
            rawRow(muted(tr("Last")), spanLink(spanTitle(m_trace, top.back()), top.back()));
        }
        attributeRows(m_trace[track.info.process].attributes);
    }

    void writeCounter(const Counter &counter)
    {
        title(plain(counter.info.name), tr("Counter of %1").arg(plain(m_trace.title(counter.info.process))));
        const auto value = [&](double number) {
            return QString::number(number, 'g', 15) + " " + plain(counter.info.units);
        };
        if (!counter.info.description.empty())
            row(tr("About"), plain(counter.info.description));
        row(tr("A sample is"), counter.info.isDelta ? tr("The change since the last") : tr("The value at that time"));
        row(tr("Samples"), countText(counter.samples.size()));
        if (counter.samples.empty())
            return;
        const ValueRange range = counter.valueRange(counter.samples.firstRow(), counter.samples.endRow());
        row(tr("Lowest"), value(range.low));
        row(tr("Highest"), value(range.high));
        if (counter.info.isDelta)
            row(tr("Sum"), value(counter.sum()));
    }

    const Trace &m_trace;
    CostsPtr m_costs; // A single inference has no distribution worth showing, so it is seen against them all.
    Details m_details;
};

} // namespace

Details describeSelection(const Uses<OpenDocument, SelectionState, Summaries> &state)
{
    return DetailsWriter(state).write();
}

} // namespace layerline
