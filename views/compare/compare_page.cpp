#include "views/compare/compare_page.h"

#include "model/compare/charts.h"
#include "model/compare/verdict.h"
#include "model/statistics/robust.h"
#include "model/tables/change_table.h"
#include "views/compare/overlaid_histograms.h"
#include "views/graph/graph_panel.h"
#include "views/kit/files.h"
#include "views/kit/screen_canvas.h"
#include "views/kit/strings.h"
#include "views/kit/theme.h"
#include "views/tables/linked_table.h"

#include <QBoxLayout>
#include <QCheckBox>
#include <QDropEvent>
#include <QLabel>
#include <QPainter>
#include <QPushButton>

namespace layerline {
namespace {

constexpr int waterfallColumn = 8;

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

ComparePage::ComparePage(const UsesAll &state, Baseline &baseline)
    : Panel(tr("Compare")),
      Uses(state),
      m_baseline(baseline),
      m_whyNone(makeLabel({}, "empty")),
      m_verdict(makeLabel({}, "verdict")),
      m_summary(makeLabel()),
      m_bridge(new CanvasView),
      m_table(new LinkedTable(state)),
      m_histograms(new OverlaidHistograms),
      m_withoutDrift(new QCheckBox(tr("Scale base by drift")))
{
    QWidget *page = makePage(m_table);
    page->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Ignored);
    auto *layout = new QVBoxLayout(page);
    layout->setContentsMargins({});
    layout->setSpacing(0);
    layout->addLayout(makeSides());
    layout->addWidget(m_whyNone, 1);
    layout->addWidget(m_result = makeResult(state), 1);
    m_whyNone->setAlignment(Qt::AlignCenter);
    m_whyNone->setWordWrap(true);
    setContent(page);

    m_withoutDrift->setToolTip(tr("Draws the base's bars and histogram as if it had run at the new speed"));
    addTool(m_withoutDrift);
    connect(m_withoutDrift, &QCheckBox::toggled, this, &ComparePage::invalidate);
    connect(&baseline, &Baseline::changed, this, &ComparePage::invalidate);
    connect(&m_selection, &SelectionState::changed, this, [this] {
        if (isVisible() && m_shown)
            showHistograms();
        else
            invalidate();
    });
}

QLayout *ComparePage::makeSides()
{
    auto *sides = new QHBoxLayout;
    sides->setContentsMargins(12, 8, 12, 8);
    sides->setSpacing(8);
    for (const WhichSide side : {WhichSide::Base, WhichSide::Changed}) {
        QPushButton *button = m_sides[raw(side)] = new QPushButton;
        button->setObjectName(side == WhichSide::Base ? "base side" : "new side");
        button->setProperty("role", "side");
        button->setToolTip(tr("Click to choose files, or drop them here. Several are repeated runs of one build."));
        button->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
        button->setAcceptDrops(true);
        button->installEventFilter(this);
        connect(button, &QPushButton::clicked, this, [this, side] { emit sideClicked(side); });
        sides->addWidget(button, 1);
    }
    return sides;
}

QWidget *ComparePage::makeResult(const UsesAll &state)
{
    auto *words = new QVBoxLayout;
    words->setContentsMargins(12, 2, 12, 8);
    words->setSpacing(6);
    for (QLabel *label : {m_verdict, m_summary}) {
        label->setWordWrap(true);
        label->setTextInteractionFlags(Qt::TextSelectableByMouse);
        words->addWidget(label);
    }
    words->addStretch();
    m_bridge->setAccessibleName(tr("From the old latency to the new"));
    m_table->setAccessibleName(tr("Differences"));
    m_table->setPainter(waterfallColumn, std::bind_front(&ComparePage::paintBars, this));
    m_histograms->setObjectName("histograms");
    m_histograms->setAccessibleName(tr("Histograms of both sides"));
    m_histograms->setFixedHeight(120);
    m_graph = new GraphPanel(state, tr("Graph by change"));
    m_graph->header()->hide();

    auto *beside = new QVBoxLayout;
    beside->addWidget(m_graph, 1);
    beside->addWidget(m_histograms);
    auto *upper = new QHBoxLayout;
    upper->addLayout(words, 1);
    upper->addWidget(m_bridge, 1);
    auto *lower = new QFrame;
    lower->setObjectName("ruled");
    auto *columns = new QHBoxLayout(lower);
    columns->setContentsMargins(0, 1, 0, 0);
    columns->addWidget(m_table, 3);
    columns->addLayout(beside, 1);
    auto *result = new QWidget;
    auto *rows = new QVBoxLayout(result);
    rows->setContentsMargins({});
    rows->setSpacing(0);
    rows->addLayout(upper);
    rows->addWidget(lower, 1);
    return result;
}

bool ComparePage::eventFilter(QObject *watched, QEvent *event)
{
    if (event->type() != QEvent::DragEnter && event->type() != QEvent::Drop)
        return false;
    auto *drop = static_cast<QDropEvent *>(event);
    const std::vector<std::filesystem::path> paths = localFiles(*drop->mimeData());
    if (paths.empty())
        return false;
    drop->acceptProposedAction();
    if (event->type() == QEvent::Drop)
        emit filesDropped(watched == m_sides[0] ? WhichSide::Base : WhichSide::Changed, paths);
    return true;
}

double ComparePage::baseScale() const
{
    return m_withoutDrift->isChecked() ? m_shown->driftRatio() : 1;
}

void ComparePage::refresh()
{
    m_shown = m_baseline.comparison();
    m_whyNone->setText(m_baseline.whyNone());
    m_whyNone->setVisible(!m_shown);
    m_result->setVisible(m_shown != nullptr);
    m_withoutDrift->setVisible(m_shown && m_shown->drift);
    const auto label = [](const Side &side) {
        return plain(shortened(side.name, 50) + (side.name.empty() ? "" : ", ") + side.size()).replace('&', "&&");
    };
    m_sides[0]->setText(tr("Base:  %1")
                            .arg(m_shown              ? label(m_shown->base)
                                 : m_baseline.isSet() ? tr("chosen")
                                                      : tr("drop files here…")));
    m_sides[1]->setText(
        tr("New:  %1")
            .arg(m_shown ? label(m_shown->changed) : plain(shortened(m_document->name(), 50)).replace('&', "&&")));
    if (!m_shown) {
        m_table->setTable({});
        return;
    }
    m_verdict->setText(plain(verdictOf(*m_shown)));
    QStringList sentences;
    for (const std::string &sentence : describe(*m_shown))
        sentences << plain(sentence);
    m_summary->setText(sentences.join('\n'));
    const Bridge bridge = Bridge::of(*m_shown);
    m_bridge->setVisible(!bridge.steps.empty());
    m_bridge->setMinimumHeight(static_cast<int>(bridge.height()) + 12);
    m_bridge->display(std::bind_front(&Bridge::paint, bridge));
    m_graph->setVisible(m_shown->changed.graph().hasLayers);
    fillTable();
    showHistograms();
}

void ComparePage::fillTable()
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
    std::erase_if(table.columns, [](const TableColumn &column) { return column.key == "ratio"; });
    const auto startOf = [bars = m_bars](std::size_t row) {
        const std::optional<TimeRange> &bar = bars[row].changed ? bars[row].changed : bars[row].base;
        return bar ? Cell(bar->begin) : Cell();
    };
    table.columns.push_back(
        {"bars", "When it ran", Unit::Word, startOf, "In a typical inference: the base above the new."});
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

void ComparePage::showHistograms()
{
    const std::optional<LayerId> layer = m_selection->layer;
    auto row = std::ranges::find(m_shown->layers, layer, [](const LayerChange &each) { return each.layer.changed; });
    // With no layer selected, the latency; in a capture without inferences, the first layer of the table.
    if (!layer || row == m_shown->layers.end())
        row = m_shown->latency ? m_shown->layers.end() : m_shown->layers.begin();
    const bool isOfLayer = row != m_shown->layers.end();
    const Match<LayerId> shown = isOfLayer ? Match<LayerId>(row->layer) : Match<LayerId>();
    std::array<std::vector<Nanoseconds>, 2> sides;
    if (!isOfLayer || shown.base)
        sides[0] = sampleTimes(m_shown->base, shown.base);
    if (!isOfLayer || shown.changed)
        sides[1] = sampleTimes(m_shown->changed, shown.changed);
    for (Nanoseconds &value : sides[0])
        value = scaledTime(value, baseScale());
    m_histograms->setVisible(sides[0].size() > 1 || sides[1].size() > 1);
    const QString title = isOfLayer ? plain(m_shown->labelOf(*row)) : tr("Latency");
    m_histograms->display(
        m_shown->base.runs.size() + m_shown->changed.runs.size() > 2 ? tr("%1, first runs").arg(title) : title, sides);
}

void ComparePage::paintBars(QPainter &painter, const QRectF &cell, std::size_t row) const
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
