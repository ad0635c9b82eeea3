#include "views/compare/baseline.h"

#include "model/compare/charts.h"
#include "views/kit/strings.h"

namespace layerline {
namespace {

// With the choices that the user made for the capture on show, as far as they fit.
TracePtr treatedLike(const Document &document, TracePtr run)
{
    if (const TracePtr stepped = document.inferenceSpan ? document.inferenceSpan->asInferencesOf(*run) : nullptr)
        return stepped;
    if (!document.model() || !document.model()->content)
        return run;
    const auto attachment = Attachment::make(*run, *document.model()->content, Attachment::Origin::AnyBuild);
    return attachment ? attachment->applyTo(*run) : run;
}

std::optional<NetworkId> counterpartIn(const Trace &run, const Trace &trace, NetworkId network)
{
    if (const std::optional<NetworkId> partner = matchNetworks(run, trace)[raw(network)].base)
        return partner;
    const auto ids = run.networkIds();
    const auto found =
        std::ranges::find_if(ids, [&](NetworkId id) { return isRerun(*run[id].graph, *trace[network].graph); });
    return found == ids.end() ? std::nullopt : std::optional(*found);
}

} // namespace

Baseline::Baseline(const Uses &state, QObject *parent) : QObject(parent), Uses(state)
{
    connect(&m_document, &OpenDocument::wasReset, this, [this] {
        m_isOfOpenCapture = false;
        m_networksSeen = 0;
        m_repeats = {};
        forget();
    });
    connect(&m_selection, &SelectionState::changed, this, &Baseline::follow);
    connect(&m_summaries, &Summaries::changed, this, [this] {
        // Queued, since it chooses a network.
        if (m_document.isLive() && isSet())
            QMetaObject::invokeMethod(this, &Baseline::goToNewestRun, Qt::QueuedConnection);
        follow();
    });
}

void Baseline::setRuns(std::vector<TracePtr> runs, std::string name)
{
    m_base = {std::move(runs), std::move(name)};
    m_isOfOpenCapture = false;
    forget();
    follow();
}

void Baseline::keepSelected(std::optional<InferenceRange> range)
{
    m_base = {{m_document->recorded()}, m_document->file ? m_document->name() : "", m_selection->network, range};
    m_isOfOpenCapture = true;
    m_networksSeen = range ? m_document.trace().networks.size() : raw(*m_base.network) + 1;
    forget();
    goToNewestRun();
    follow();
}

void Baseline::setRepeats(std::vector<TracePtr> runs, std::string name)
{
    m_repeats = {std::move(runs), std::move(name)};
    forget();
    follow();
}

// Once for each, so that the user can go back to an earlier one.
void Baseline::goToNewestRun()
{
    const Trace &trace = m_document.trace();
    std::optional<NetworkId> newest;
    for (const NetworkId id :
         idsBetween<NetworkId>(std::min(m_networksSeen, trace.networks.size()), trace.networks.size())) {
        if (m_selection.network() && !trace[id].inferences.empty() &&
            isRerun(*m_selection.network()->graph, *trace[id].graph))
            newest = id;
    }
    if (!newest)
        return;
    m_networksSeen = raw(*newest) + 1;
    if (!m_document.isFollowing() && newest != m_selection->network)
        m_selection.selectNetwork(*newest);
}

std::optional<Baseline::Question> Baseline::question() const
{
    const Selection &selection = *m_selection;
    if (!isSet() || !selection.network)
        return std::nullopt;
    const InferenceId first = m_document->rangeOf(*selection.network).first;
    InferenceRange range = selection.range.value_or(InferenceRange{.first = first});
    if (m_isOfOpenCapture && m_base.network == selection.network) {
        if (!m_base.range)
            return std::nullopt;
        // The sides must not share inferences: take what follows the baseline, or else what precedes it.
        if (range.first < m_base.range->end && m_base.range->first < range.end) {
            range = {.first = m_base.range->end};
            if (range.rowsIn(*m_selection.network()).empty())
                range = {first, m_base.range->first};
        }
    }
    return Question{*selection.network, range, m_document->coverage};
}

ComparisonPtr Baseline::answer(const Base &base, const Document &document, const Base &repeats, const Question &asked,
                               const std::stop_token &stop)
{
    const Trace &trace = *document.trace();
    const auto addRuns = [&](Side &side, const Base &from) {
        for (const TracePtr &recorded : from.runs) {
            const TracePtr run = treatedLike(document, recorded);
            const bool isKept = from.network && isRerun(*(*run)[*from.network].graph, *trace[asked.network].graph);
            if (const std::optional<NetworkId> id = isKept ? from.network : counterpartIn(*run, trace, asked.network);
                id && !stop.stop_requested())
                side.add(Costs::of(run, *id,
                                   from.range && id == from.network ? *from.range : asked.coverage.rangeIn(*run, *id),
                                   stop),
                         stop);
        }
    };
    Side before{.name = base.name};
    Side after{.name = !document.file || document.name() == base.name ? "" : document.name()};
    if (!repeats.runs.empty() && repeats.name != base.name)
        after.name = repeats.name;
    addRuns(before, base);
    if (!after.add(Costs::of(document.trace(), asked.network, asked.range, stop), stop))
        return nullptr;
    addRuns(after, repeats);
    if (before.runs.empty() || before.hasInferences() != after.hasInferences() || stop.stop_requested())
        return nullptr;
    if (before.statistics.network != asked.network && after.name.empty()) {
        before.name = before.title();
        after.name = after.title();
    } else if (after.name.empty() && base.range) {
        before.name.clear();
    }
    return std::make_shared<const Comparison>(compare(std::move(before), std::move(after)));
}

void Baseline::follow()
{
    const std::optional<Question> asked = question();
    if (m_asked && (!asked || asked->network != m_asked->network))
        forget();
    // New statistics are the sign of new data, at a pace that the machine can keep.
    if (!asked || (asked == m_asked && m_askedAt == m_summaries.current()))
        return;
    if (std::exchange(m_asked, asked) != asked)
        m_job.cancel();
    m_askedAt = m_summaries.current();
    m_job.refresh([base = m_base, document = *m_document, repeats = m_repeats, asked = *asked](
                      const std::stop_token &stop) { return answer(base, document, repeats, asked, stop); },
                  [this](ComparisonPtr comparison) {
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

void Baseline::adopt(ComparisonPtr comparison)
{
    const bool hadOne = std::exchange(m_comparison, std::move(comparison)) != nullptr;
    if (hadOne || m_comparison)
        m_highlights.set(&Emphasis::graphColouring,
                         m_comparison ? std::optional(colouringByChange(m_comparison)) : std::nullopt);
    emit changed();
}

QString Baseline::whyNone() const
{
    if (!isSet())
        return tr("Drop an earlier capture on Base, or several runs of one build. Or make the capture on show, or a "
                  "range of its inferences, the baseline (B).");
    if (!m_selection.network())
        return tr("This capture has no network to compare.");
    if (m_isOfOpenCapture && m_base.network == m_selection->network && (!m_asked || m_isAnswered))
        return m_document.isLive()
                   ? tr("What has run so far is the baseline. Run more, or start the application again.")
                   : tr("This is the baseline. Open another capture to see what changed, or make a smaller range the "
                        "baseline.");
    return m_isAnswered ? tr("Nothing in the baseline can be compared with this network: one of the two never ran.")
                        : tr("Comparing…");
}

} // namespace layerline
