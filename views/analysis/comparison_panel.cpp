#include "views/analysis/comparison_panel.h"

#include "model/statistics/robust.h"
#include "model/tables/change_table.h"
#include "views/analysis/overlaid_histograms.h"
#include "views/kit/strings.h"
#include "views/kit/theme.h"
#include "views/tables/linked_table.h"

#include <QCheckBox>
#include <QGridLayout>
#include <QHeaderView>
#include <QLabel>
#include <QPainter>

namespace layerline {
namespace {

constexpr int waterfallColumn = 7;

// By layer: where its longest execution began, and for how long the layer ran in all.
std::vector<std::optional<TimeRange>> waterfallOf(const Costs &side, double scale)
{
    std::vector<std::optional<TimeRange>> bars(side.graph().layers.size());
    if (!side.typical)
        return bars;
    const SpanTable &spans = side.trace->spans;
    const Nanoseconds start = spans.time(side.network()[*side.typical].span).begin;
    InferenceSplitter splitter(*side.trace, side.statistics.network);
    for (const InferenceTimes::Part &part : splitter.split(*side.typical).layers) {
        const Nanoseconds begin = scaledTime(std::max<Nanoseconds>(0, spans.time(part.longest).begin - start), scale);
        bars[raw(part.layer)] = {begin, begin + scaledTime(part.time, scale)};
    }
    return bars;
}

} // namespace

ComparisonPanel::ComparisonPanel(const Uses &state, Baseline &baseline)
    : Panel(tr("Compare")),
      Uses(state),
      m_baseline(baseline),
      m_summary(makeLabel()),
      m_table(new LinkedTable(state, waterfallColumn)),
      m_histograms(new OverlaidHistograms),
      m_withoutDrift(new QCheckBox(tr("Scale base by drift"))),
      m_inRunningOrder(new QCheckBox(tr("Running order")))
{
    m_summary->setWordWrap(true);
    m_summary->setContentsMargins(8, 5, 8, 3);
    m_summary->setTextInteractionFlags(Qt::TextSelectableByMouse);
    m_table->setAccessibleName(tr("Differences"));
    m_table->setPainter(waterfallColumn, std::bind_front(&ComparisonPanel::paintBars, this));
    m_histograms->setObjectName("histograms");
    m_histograms->setAccessibleName(tr("Histograms of both sides"));
    QWidget *page = makePage(m_table);
    page->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Ignored);

    auto *grid = new QGridLayout(page);
    grid->setContentsMargins({});
    grid->setSpacing(0);
    grid->addWidget(m_summary, 0, 0);
    grid->addWidget(m_table, 1, 0);
    grid->addWidget(m_histograms, 0, 1, 2, 1);
    grid->setColumnStretch(0, 3);
    grid->setColumnStretch(1, 1);
    grid->setRowStretch(1, 1);
    setContent(page);

    m_withoutDrift->setToolTip(tr("Draws the base's waterfall and histogram as if it had run at the new speed"));
    m_inRunningOrder->setToolTip(tr("Sorts the layers as they ran, instead of by what they cost"));
    addTool(m_inRunningOrder);
    addTool(m_withoutDrift);
    connect(m_withoutDrift, &QCheckBox::toggled, this, &ComparisonPanel::invalidate);
    connect(m_inRunningOrder, &QCheckBox::clicked, this,
            [this](bool isOn) { m_table->sortByColumn(isOn ? waterfallColumn : -1, Qt::AscendingOrder); });
    connect(m_table->horizontalHeader(), &QHeaderView::sortIndicatorChanged, this,
            [this](int column) { m_inRunningOrder->setChecked(column == waterfallColumn); });
    connect(&baseline, &Baseline::changed, this, &ComparisonPanel::invalidate);
    connect(&m_selection, &SelectionState::changed, this, [this] {
        if (isVisible() && m_shown)
            showHistograms();
        else
            invalidate();
    });
}

double ComparisonPanel::baseScale() const
{
    return m_withoutDrift->isChecked() ? m_shown->driftRatio.value_or(1) : 1;
}

void ComparisonPanel::refresh()
{
    m_shown = m_baseline.comparison();
    setEmptyText(m_shown ? QString() : m_baseline.whyNone());
    setSubtitle(m_baseline.title());
    for (QCheckBox *option : {m_inRunningOrder, m_withoutDrift})
        option->setVisible(m_shown != nullptr);
    if (!m_shown) {
        m_table->setTable({});
        return;
    }
    QStringList sentences;
    for (const std::string &sentence : describe(*m_shown))
        sentences << plain(sentence);
    m_summary->setText(sentences.join(' '));
    fillTable();
    showHistograms();
}

void ComparisonPanel::fillTable()
{
    const auto before = waterfallOf(m_shown->base, baseScale());
    const auto after = waterfallOf(m_shown->changed, 1);

    m_bars.clear();
    m_barsEnd = 1;
    for (const LayerChange &change : m_shown->layers) {
        const Bars &bars = m_bars.emplace_back(
            Bars{change.layer.base ? before[raw(*change.layer.base)] : std::nullopt,
                 change.layer.changed ? after[raw(*change.layer.changed)] : std::nullopt, change.change});
        m_barsEnd = std::max({m_barsEnd, bars.base.value_or(TimeRange{}).end, bars.changed.value_or(TimeRange{}).end});
    }
    Table table = changeTableForPeople(m_shown);
    const auto startOf = [bars = m_bars](std::size_t row) {
        const std::optional<TimeRange> &bar = bars[row].changed ? bars[row].changed : bars[row].base;
        return bar ? Cell(bar->begin) : Cell();
    };
    table.columns.push_back(
        {"bars", "Waterfalls: base over new", Unit::Word, startOf, "Where the layer ran in a typical inference."});
    if (!m_shown->base.typical && !m_shown->changed.typical)
        table.columns.pop_back();
    m_table->setTable(std::move(table), [shown = m_shown](std::size_t row, std::string_view key) {
        const Change change = shown->layers[row].change;
        if (key != "verdict" && key != "own_ratio" && key != "cost_ns")
            return QColor();
        return change == Change::Slower   ? theme().warning
               : change == Change::Faster ? theme().change(-1)
               : change == Change::Same   ? theme().mutedText
                                          : theme().text;
    });
}

void ComparisonPanel::showHistograms()
{
    const std::optional<LayerId> layer = m_selection->layer;
    auto row = std::ranges::find(m_shown->layers, layer, [](const LayerChange &each) { return each.layer.changed; });
    // With no layer selected, the latency; in a capture without inferences, the first layer of the table.
    if (!layer || row == m_shown->layers.end())
        row = m_shown->latencyRatio ? m_shown->layers.end() : m_shown->layers.begin();
    const bool isOfLayer = row != m_shown->layers.end();
    const Match<LayerId> shown = isOfLayer ? row->layer : Match<LayerId>();
    std::array<std::vector<Nanoseconds>, 2> sides;
    if (!isOfLayer || shown.base)
        sides[0] = sampleTimes(m_shown->base, shown.base);
    if (!isOfLayer || shown.changed)
        sides[1] = sampleTimes(m_shown->changed, shown.changed);
    for (Nanoseconds &value : sides[0])
        value = scaledTime(value, baseScale());
    m_histograms->setVisible(!sides[0].empty() || !sides[1].empty());
    m_histograms->display(isOfLayer ? plain(m_shown->labelOf(*row)) : tr("Latency"), sides);
}

void ComparisonPanel::paintBars(QPainter &painter, const QRectF &cell, std::size_t row) const
{
    const auto paint = [&](const std::optional<TimeRange> &time, double top, const QColor &colour) {
        if (!time)
            return;
        const double scale = cell.width() / static_cast<double>(m_barsEnd);
        painter.fillRect(QRectF(cell.left() + static_cast<double>(time->begin) * scale, top,
                                std::max(2.0, static_cast<double>(time->duration()) * scale), cell.height() / 2 - 3),
                         colour);
    };
    const Bars &bars = m_bars[row];
    paint(bars.base, cell.top() + 2.5, OverlaidHistograms::baseColour());
    paint(bars.changed, cell.center().y() + 0.5,
          theme().change(bars.change == Change::Slower   ? 1
                         : bars.change == Change::Faster ? -1
                                                         : 0.6));
}

} // namespace layerline
