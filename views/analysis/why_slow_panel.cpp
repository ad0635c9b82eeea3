#include "views/analysis/why_slow_panel.h"

#include "model/graph/wording.h"
#include "model/statistics/robust.h"
#include "model/tables/excess_table.h"
#include "views/kit/strings.h"
#include "views/kit/theme.h"
#include "views/tables/linked_table.h"

#include <QBoxLayout>
#include <QLabel>
#include <QPainter>

namespace layerline {

WhySlowPanel::WhySlowPanel(const Uses &state, Insights &insights)
    : Panel(tr("Why slow")),
      Uses(state),

      m_heading(makeLabel({}, "heading")),
      m_cause(makeLabel()),
      m_meanwhile(makeLabel({}, "muted")),
      m_table(new LinkedTable(state, 4))
{
    needsTimeline = true;
    auto *words = new QVBoxLayout;
    words->setContentsMargins(12, 10, 12, 4);
    words->setSpacing(6);
    for (QLabel *label : {m_heading, m_cause, m_meanwhile}) {
        label->setWordWrap(true);
        label->setTextInteractionFlags(Qt::TextSelectableByMouse);
        words->addWidget(label);
    }
    words->addStretch();
    QWidget *page = makePage(m_table);
    page->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Ignored);

    auto *columns = new QHBoxLayout(page);
    columns->setContentsMargins({});
    columns->addLayout(words, 1);
    columns->addWidget(m_table, 2);
    setContent(page);
    m_table->setAccessibleName(tr("Parts of the excess"));
    m_table->setPainter(4, std::bind_front(&WhySlowPanel::paintBar, this));

    addTool("back", tr("Previous outlier"), [&insights] { insights.stepThroughOutliers(false); });
    addTool("forward", tr("Next outlier"), [&insights] { insights.stepThroughOutliers(true); });
    // Even while hidden: an answer must not arrive for a network that has gone.
    connect(&m_selection, &SelectionState::networkChanged, this, [this] { m_job.cancel(); });
    connect(&m_document, &OpenDocument::wasReset, this, [this] { m_job.cancel(); });
    refreshWith(m_selection, m_summaries);
}

void WhySlowPanel::refresh()
{
    const SummaryPtr result = m_summaries.current();
    const std::optional<InferenceId> inference = m_selection->inference;
    if (result && inference && !result->network().contains(*inference))
        return; // It is newer than the summary, and the next will hold it.
    if (!result || !inference || result->usual.inferenceCount < 2) {
        m_job.cancel();
        m_shown.reset();
        m_table->setTable({});
        setSubtitle({});
        setEmptyText(!m_selection.network() || m_selection.network()->inferences.size() < 2
                         ? tr("It takes several inferences to tell a slow one.")
                         : tr("Pick an inference to see where its time went, or press O for the next outlier."));
        return;
    }
    const std::vector<InferenceId> &outliers = result->outliers;
    const auto place = std::ranges::lower_bound(outliers, *inference);
    setSubtitle(outliers.empty() ? tr("No outliers. O goes to the slowest inference.")
                : place != outliers.end() && *place == *inference
                    ? tr("Outlier %1 of %2").arg(countText(place - outliers.begin() + 1), countText(outliers.size()))
                    : tr("%1. O steps through them.").arg(countText(outliers.size(), "outlier")));

    m_job.refresh([result, id = *inference](const std::stop_token &) { return explainInference(*result, id); },
                  [this](const Explanation &why) { display(why); });
}

void WhySlowPanel::display(const Explanation &why)
{
    const Trace &trace = m_document.trace();
    const auto isGone = [&](const Bystander &other) { return !trace.spans.contains(other.mainSpan); };
    if (!m_selection.network()->contains(why.inference.inference) || std::ranges::any_of(why.meanwhile, isGone))
        return;
    setEmptyText({});
    m_heading->setText(plain(describeExcess(why)));
    m_cause->setText(plain(describeCause(trace, why)));
    m_meanwhile->setText(plain(describeMeanwhile(trace, why)));

    Table table = excessTable(*m_selection.network()->graph, why);
    table.columns.push_back({"bar", "", Unit::Id, table.columns.back().cell});
    // A small excess gets small bars.
    m_barRange = {0, std::max<Nanoseconds>(why.median / 10, 1)};
    for (std::size_t row = 0; row < table.rowCount; ++row) {
        const auto excess = std::get<Nanoseconds>(*table.columns.back().cell(row));
        m_barRange = m_barRange.united({excess, excess});
    }
    const bool hasCulprit = why.cause == Cause::OneLayer || why.cause == Cause::SeveralLayers ||
                            why.cause == Cause::Gaps || why.cause == Cause::LessOverlap ||
                            why.cause == Cause::Preempted || why.cause == Cause::Frequency;
    m_table->setTable(std::move(table), [hasCulprit](std::size_t row, std::string_view key) {
        return hasCulprit && row == 0 && key == "excess" ? theme().warning : QColor();
    });
    if (std::exchange(m_shown, why.inference) != why.inference) {
        m_table->fitColumns();
        m_table->scrollToTop();
    }
}

void WhySlowPanel::paintBar(QPainter &painter, const QRectF &cell, std::size_t row) const
{
    const auto xOf = [&](Nanoseconds excess) {
        return cell.left() + cell.width() * ratioOf(excess - m_barRange.begin, m_barRange.duration());
    };
    const Nanoseconds excess = std::get<Nanoseconds>(*m_table->table().columns.back().cell(row));
    painter.fillRect(QRectF(QPointF(xOf(0), cell.top() + 4), QPointF(xOf(excess), cell.bottom() - 4)).normalized(),
                     theme().change(excess > 0 ? 0.7 : -0.7));
    painter.fillRect(QRectF(xOf(0), cell.top(), 1, cell.height()), theme().line);
}

} // namespace layerline
