#include "views/analysis/why_slow_panel.h"

#include "model/graph/wording.h"
#include "model/statistics/robust.h"
#include "views/analysis/result_table.h"
#include "views/kit/strings.h"
#include "views/kit/theme.h"

#include <QBoxLayout>
#include <QLabel>
#include <QPainter>

namespace layerline {

WhySlowPanel::WhySlowPanel(Session &session, Insights &insights)
    : Panel(session, tr("Why slow")),
      m_insights(insights),
      m_heading(makeLabel({}, "heading")),
      m_cause(makeLabel()),
      m_meanwhile(makeLabel({}, "muted")),
      m_table(new ResultTable(session,
                              {{tr("Part")},
                               {tr("This one"), true, {}, "ns"},
                               {tr("Median"), true, {}, "ns"},
                               {tr("Excess"), true, tr("This column adds up to the inference's excess."), "ns"},
                               {}},
                              4))
{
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
    connect(&insights, &Insights::changed, this, [this] {
        // Even while hidden: an answer must not arrive for a network that has gone.
        if (!m_insights.result())
            m_job.cancel();
        invalidate();
    });
    connect(&session, &Session::selectionChanged, this, &WhySlowPanel::invalidate);
}

void WhySlowPanel::refresh()
{
    const std::shared_ptr<const Insights::Result> &result = m_insights.result();
    const std::optional<InferenceId> inference = session().selection().inference;
    if (!result || !inference || result->usual.inferenceCount < 2) {
        m_job.cancel();
        m_shown.reset();
        m_table->setRows({});
        setSubtitle({});
        setEmptyText(!session().network() || session().network()->inferences.size() < 2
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

    m_job.refresh([trace = session().snapshot(), result,
                   id = *inference](const std::stop_token &) { return explainInference(*trace, result->usual, id); },
                  [this](const Explanation &why) { display(why); });
}

void WhySlowPanel::display(const Explanation &why)
{
    const Trace &trace = session().trace();
    const auto isGone = [&](const Bystander &other) { return !trace.spans.contains(other.mainSpan); };
    if (!session().network()->contains(why.inference.inference) || std::ranges::any_of(why.meanwhile, isGone))
        return;
    setEmptyText({});
    const QString against = why.excess() == 0
                                ? tr("which is the median")
                                : tr("%1 %2 the median of %3")
                                      .arg(durationText(std::abs(why.excess())),
                                           why.excess() > 0 ? tr("over") : tr("under"), durationText(why.median));
    m_heading->setText(
        tr("Inference %1 took %2, %3").arg(raw(why.inference.inference)).arg(durationText(why.latency), against));
    m_cause->setText(plain(describeCause(trace, why)));
    m_meanwhile->setText(plain(describeMeanwhile(trace, why)));

    std::vector<std::pair<Nanoseconds, ResultTable::Row>> parts;
    const auto add = [&](const QString &name, Nanoseconds excess, std::optional<Nanoseconds> time = {},
                         std::optional<LayerId> layer = {}) {
        const auto value = static_cast<double>(excess);
        parts.emplace_back(
            excess, ResultTable::Row{{{name},
                                      timeCell(time),
                                      timeCell(time ? std::optional(*time - excess) : std::nullopt),
                                      {.value = value, .wording = [excess] { return plain(formatChange(excess)); }},
                                      {{}, value}},
                                     layer});
    };
    for (const LayerExcess &part : why.layers)
        add(plain(labelOf(*session().network()->graph, part.layer)), part.excess(), part.time, part.layer);
    add(tr("Gaps between layers"), why.gapExcess, why.gap);
    if (why.overlapExcess != 0)
        add(tr("Change in parallel work"), why.overlapExcess);
    std::ranges::stable_sort(parts, std::greater(), [](const auto &part) { return part.first; });
    if (why.cause != Cause::NotSlow && why.cause != Cause::Everything)
        parts.front().second.cells[3].colour = theme().warning;
    if (why.remainder != 0)
        add(tr("Medians that do not add up"), why.remainder);

    std::vector<ResultTable::Row> rows;
    m_excesses.clear();
    // A small excess gets small bars.
    m_barRange = {0, std::max<Nanoseconds>(why.median / 10, 1)};
    for (auto &[excess, row] : parts) {
        m_excesses.push_back(excess);
        m_barRange = m_barRange.united({excess, excess});
        rows.push_back(std::move(row));
    }
    m_table->setRows(std::move(rows));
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
    const Nanoseconds excess = m_excesses[row];
    painter.fillRect(QRectF(QPointF(xOf(0), cell.top() + 4), QPointF(xOf(excess), cell.bottom() - 4)).normalized(),
                     theme().change(excess > 0 ? 0.7 : -0.7));
    painter.fillRect(QRectF(xOf(0), cell.top(), 1, cell.height()), theme().line);
}

} // namespace layerline
