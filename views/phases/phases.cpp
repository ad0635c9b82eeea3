#include "views/phases/phases.h"

#include "views/kit/theme.h"

namespace layerline {

using nnapi::Phase;
using nnapi::StackLayer;

Phases::Phases(const Uses &state) : Uses(state)
{
    connect(&m_document, &OpenDocument::wasReset, this, [this] {
        m_accountsJob.cancel();
        m_highlightJob.cancel();
        m_highlight = {};
        m_highlighted.reset();
        m_result.reset();
        emit resultChanged();
    });
    connect(&m_document, &OpenDocument::changed, this, &Phases::account);
}

void Phases::account()
{
    if (m_document.trace().spans.size() == 0)
        return;
    m_accountsJob.refresh(
        [trace = m_document->trace(), rules = m_followsAosp ? nnapi::aospRules : nnapi::defaultRules](
            const std::stop_token &stop) -> std::shared_ptr<const Result> {
            if (!nnapi::hasMarks(*trace))
                return nullptr;
            nnapi::Accounts accounts = nnapi::account(*trace, rules, stop);
            nnapi::Tags tags(*trace, accounts);
            return std::make_shared<const Result>(Result{trace, std::move(accounts), std::move(tags)});
        },
        [this](std::shared_ptr<const Result> result) {
            if (!result)
                return;
            m_result = std::move(result);
            findHighlighted(false);
            applyStyle();
            emit resultChanged();
        });
}

void Phases::setFollowsAosp(bool follows)
{
    m_followsAosp = follows;
    m_accountsJob.cancel();
    account();
}

void Phases::setColouring(Colouring colouring)
{
    m_colouring = colouring;
    applyStyle();
}

void Phases::setHidesOthers(bool hides)
{
    m_hidesOthers = hides;
    applyStyle();
}

void Phases::highlight(Highlight highlight)
{
    if (highlight == m_highlight)
        return;
    m_highlight = std::move(highlight);
    findHighlighted(true);
}

std::optional<std::size_t> Phases::highlightedCount() const
{
    return m_highlighted ? std::optional(m_highlighted->count) : std::nullopt;
}

void Phases::findHighlighted(bool reveals)
{
    if (!m_result || m_highlight.cells.empty() || m_highlight.run >= m_result->accounts.runs.size()) {
        m_highlightJob.cancel();
        if (std::exchange(m_highlighted, nullptr))
            applyStyle();
        return;
    }
    m_highlightJob.start(
        [result = m_result, wanted = m_highlight, view = m_time.visibleRange()](const std::stop_token &stop) {
            const SpanTable &spans = result->trace->spans;
            Highlighted found{std::vector<bool>(spans.endRow())};
            for (const PhaseCell &cell : wanted.cells) {
                if (stop.stop_requested())
                    break;
                for (const SpanId span :
                     result->accounts.runs[wanted.run].spansOf(cell.layer, cell.phase, wanted.section)) {
                    const TimeRange time = spans.time(span);
                    found.count += found.spans[raw(span)] ? 0 : 1;
                    found.spans[raw(span)] = true;
                    found.extent = found.extent.value_or(time).united(time);
                    found.isInView = found.isInView || time.touches(view);
                }
            }
            return found;
        },
        [this, reveals](Highlighted found) {
            if (reveals && found.extent && !found.isInView)
                m_time.fit(*found.extent);
            m_highlighted = std::make_shared<const Highlighted>(std::move(found));
            applyStyle();
        });
}

void Phases::applyStyle()
{
    SpanStyle style;
    if (m_result && m_colouring != Colouring::Name) {
        style.colour = [result = m_result, byLayer = m_colouring == Colouring::Layer](const Trace &trace, SpanId span) {
            const nnapi::Tag tag = result->tags.of(trace, span);
            if (!tag.isNnapi)
                return blend(theme().neutralSpan, theme().surface, 0.5);
            return byLayer ? colourOf(tag.layer.value_or(StackLayer::Other)) : colourOf(tag.phase);
        };
    }
    if (m_result && m_hidesOthers) {
        style.isHidden = [result = m_result](const Trace &trace, SpanId span) {
            return !result->tags.of(trace, span).isNnapi;
        };
    }
    if (m_highlighted && m_highlighted->count > 0) {
        style.isHighlighted = [found = m_highlighted](const Trace &, SpanId span) {
            return raw(span) < found->spans.size() && found->spans[raw(span)];
        };
    }
    m_highlights.set(&Emphasis::spanStyle, std::move(style));
    emit styleChanged();
}

QColor Phases::colourOf(StackLayer layer)
{
    constexpr std::array<std::size_t, nnapi::tableLayers.size()> categories{0, 2, 6, 3, 1};
    return raw(layer) < categories.size() ? theme().category(categories[raw(layer)]) : theme().neutralSpan;
}

QColor Phases::colourOf(Phase phase)
{
    switch (phase) {
    case Phase::Initialization:
        return theme().category(3);
    case Phase::Preparation:
        return theme().category(0);
    case Phase::Compilation:
        return theme().category(4);
    case Phase::InputsAndOutputs:
        return theme().category(6);
    case Phase::Execution:
    case Phase::Transformation:
    case Phase::Computation:
    case Phase::Compute:
        return theme().category(1);
    case Phase::Results:
        return theme().category(2);
    case Phase::Termination:
        return theme().category(5);
    default:
        return theme().neutralSpan;
    }
}

} // namespace layerline
