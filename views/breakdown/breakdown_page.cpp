#include "views/breakdown/breakdown_page.h"

#include "model/tables/layer_table.h"
#include "views/kit/strings.h"
#include "views/tables/scope_box.h"

#include <QBoxLayout>
#include <QCheckBox>
#include <QComboBox>
#include <QDoubleSpinBox>
#include <QLabel>
#include <QSplitter>

namespace layerline {

namespace {

constexpr double giga = 1e9;

QDoubleSpinBox *makeRoofBox(const QString &name, const QString &unit)
{
    auto *box = new QDoubleSpinBox;
    box->setAccessibleName(name);
    box->setObjectName(name);
    box->setToolTip(name);
    box->setRange(0, 1e7);
    box->setButtonSymbols(QAbstractSpinBox::NoButtons);
    box->setSuffix(' ' + unit);
    box->setSpecialValueText(unit + "…");
    box->setKeyboardTracking(false);
    return box;
}

// The first that tells these layers apart.
Grouping suitedGrouping(const Graph &graph)
{
    const auto most = [&](auto has) { return 2 * std::ranges::count_if(graph.layers, has) > std::ssize(graph.layers); };
    return most([](const Layer &layer) { return !layer.type().empty(); })                       ? Grouping::Operator
           : most([](const Layer &layer) { return !layer.module.empty(); }) || !graph.hasLayers ? Grouping::Module
                                                                                                : Grouping::Backend;
}

} // namespace

BreakdownPage::BreakdownPage(const Uses &state)
    : Panel(tr("Breakdown")),
      Uses(state),
      m_grouping(new QComboBox),
      m_sumsRepeats(new QCheckBox(tr("Sum repeated blocks"))),
      m_tree(new CostTree(state)),
      m_icicle(new Icicle(state)),
      m_chart(new RooflineChart(state)),
      m_verdict(makeLabel()),
      m_roofSource(makeElidingLabel()),
      m_computeRoof(makeRoofBox(tr("The device's peak compute"), "GMAC/s")),
      m_memoryRoof(makeRoofBox(tr("The device's memory bandwidth"), "GB/s"))
{
    m_grouping->setAccessibleName(tr("Break down by"));
    for (const auto &[text, grouping] : {std::pair(tr("By operator"), Grouping::Operator),
                                         {tr("By backend"), Grouping::Backend},
                                         {tr("By precision"), Grouping::Precision},
                                         {tr("By module"), Grouping::Module}})
        m_grouping->addItem(text, raw(grouping));
    addTool(m_sumsRepeats);
    addTool(m_grouping);
    addTool(makeScopeBox(m_selection));

    auto *lower = new QSplitter;
    lower->addWidget(m_tree);
    lower->addWidget(makeRooflinePart());
    lower->setSizes({6200, 3800});
    auto *whole = new QSplitter(Qt::Vertical);
    whole->addWidget(m_icicle);
    whole->addWidget(lower);
    whole->setSizes({2300, 7700});
    whole->setFocusProxy(m_tree);
    setContent(whole);

    refreshWith(m_summaries);
    connect(m_grouping, &QComboBox::activated, this, [this] {
        m_hasChosenGrouping = true;
        invalidate();
    });
    connect(m_sumsRepeats, &QCheckBox::toggled, this, &BreakdownPage::invalidate);
    for (QDoubleSpinBox *roof : {m_computeRoof, m_memoryRoof})
        connect(roof, &QDoubleSpinBox::valueChanged, this, &BreakdownPage::showRoofline);
    connect(&m_selection, &SelectionState::changed, this, &BreakdownPage::sayWhatBounds);
    connect(&m_selection, &SelectionState::networkChanged, this, &BreakdownPage::forget);
    connect(&m_document, &OpenDocument::wasReset, this, [this] {
        m_hasChosenGrouping = false;
        forget();
    });
}

QWidget *BreakdownPage::makeRooflinePart()
{
    m_rooflinePart = makePage(m_computeRoof);
    m_verdict->setObjectName("verdict");
    m_verdict->setWordWrap(true);
    auto *roofs = new QHBoxLayout;
    roofs->addWidget(makeLabel(tr("Roofline"), "heading"), 1);
    roofs->addWidget(makeLabel(tr("Device:"), "muted"));
    roofs->addWidget(m_computeRoof);
    roofs->addWidget(m_memoryRoof);
    auto *layout = new QVBoxLayout(m_rooflinePart);
    layout->setContentsMargins(10, 6, 8, 4);
    layout->setSpacing(3);
    layout->addLayout(roofs);
    layout->addWidget(m_roofSource);
    layout->addWidget(m_verdict);
    layout->addWidget(m_chart, 1);
    return m_rooflinePart;
}

// Even while hidden, the views must not outlive the network whose ids they hold.
void BreakdownPage::forget()
{
    m_job.cancel();
    m_tree->display(nullptr);
    m_icicle->display(nullptr);
    m_costs.reset();
    m_roofline = {};
    showRoofline();
}

void BreakdownPage::refresh()
{
    const CostsPtr costs = m_summaries.scoped();
    const bool hasCosts = costs && costs->statistics.layerTotal > 0 && costs->canBlameLayers();
    setEmptyText(hasCosts                          ? QString()
                 : !costs && m_selection.network() ? tr("Counting…")
                 : costs && !costs->canBlameLayers()
                     ? tr("This file has only launch times, so it cannot say where the time goes.")
                     : tr("This capture has no costs to break down."));
    if (!hasCosts) {
        setSubtitle({});
        return forget();
    }
    if (!m_hasChosenGrouping)
        m_grouping->setCurrentIndex(m_grouping->findData(raw(suitedGrouping(costs->graph()))));
    const auto grouping = toId<Grouping>(m_grouping->currentData().toUInt());
    m_job.refresh(
        [costs, grouping, sumsRepeats = m_sumsRepeats->isChecked()](const std::stop_token &) {
            const auto result =
                std::make_shared<BreakdownResult>(BreakdownResult{costs, Breakdown::of(*costs, grouping, sumsRepeats)});
            const auto rowOf = [](const Breakdown::Node &node) {
                return CostGroup{node.name, node.layers, node.totals};
            };
            result->table =
                layerTableForPeople(costs, toVector(result->tree.nodes | std::views::transform(rowOf)), "Name", true);
            std::erase_if(result->table.columns, [](const TableColumn &column) { return column.key == "count"; });
            return std::pair(BreakdownPtr(result), Roofline::of(*costs));
        },
        [this](std::pair<BreakdownPtr, Roofline> done) {
            m_costs = done.first->costs;
            m_roofline = std::move(done.second);
            m_tree->display(done.first);
            m_icicle->display(done.first);
            setSubtitle(tr("%1, over %2").arg(plain(m_costs->title()), plain(m_costs->coverage())));
            showRoofline();
        });
}

void BreakdownPage::showRoofline()
{
    const auto roofOf = [](const QDoubleSpinBox *box, double best) {
        return box->value() > 0 ? box->value() * giga : best;
    };
    const Roofline::Roofs roofs{roofOf(m_computeRoof, m_roofline.best.macsPerSecond),
                                roofOf(m_memoryRoof, m_roofline.best.bytesPerSecond)};
    const auto sourceOf = [](const QDoubleSpinBox *box) {
        return box->value() > 0 ? tr("the device's") : tr("the best here");
    };
    m_roofSource->setText(tr("Roofs: %1, %2; %3, %4")
                              .arg(quantityText(roofs.macsPerSecond, "MAC/s"), sourceOf(m_computeRoof),
                                   quantityText(roofs.bytesPerSecond, "B/s"), sourceOf(m_memoryRoof)));
    m_chart->display(m_costs, m_roofline, roofs);
    m_rooflinePart->setVisible(!m_roofline.points.empty());
    if (m_costs && m_roofline.points.empty() && m_costs->graph().hasLayers && !m_document->model())
        setSubtitle(tr("%1, over %2. File > Attach a model adds MACs and a roofline.")
                        .arg(plain(m_costs->title()), plain(m_costs->coverage())));
    sayWhatBounds();
}

void BreakdownPage::sayWhatBounds()
{
    const QString ofChosen = m_selection->layer ? m_chart->describe(*m_selection->layer) : QString();
    m_verdict->setText(
        !ofChosen.isEmpty() || m_roofline.points.empty() ? ofChosen : m_chart->describe(m_roofline.points[0].layer));
}

} // namespace layerline
