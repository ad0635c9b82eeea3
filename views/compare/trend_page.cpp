#include "views/compare/trend_page.h"

#include "model/compare/charts.h"
#include "model/tables/change_table.h"
#include "views/kit/column_table.h"
#include "views/kit/screen_canvas.h"
#include "views/kit/strings.h"

#include <QComboBox>
#include <QGridLayout>
#include <QLabel>

namespace layerline {

TrendPage::TrendPage()
    : Panel(tr("Trend")),
      m_network(new QComboBox),
      m_changes(makeLabel({}, "verdict")),
      m_latency(new CanvasView),
      m_layer(new CanvasView),
      m_table(new ColumnTable)
{
    m_network->setAccessibleName(tr("Network"));
    m_changes->setWordWrap(true);
    m_changes->setContentsMargins(12, 10, 12, 4);
    m_changes->setTextInteractionFlags(Qt::TextSelectableByMouse);
    m_latency->setAccessibleName(tr("Latency of each build"));
    m_layer->setAccessibleName(tr("The chosen layer in each build"));
    m_table->setAccessibleName(tr("Layers over the builds"));
    QWidget *page = makePage(m_table);
    auto *grid = new QGridLayout(page);
    grid->setContentsMargins({});
    grid->addWidget(m_changes, 0, 0, 1, 2);
    grid->addWidget(m_latency, 1, 0, 1, 2);
    grid->addWidget(m_table, 2, 0);
    grid->addWidget(m_layer, 2, 1);
    for (const int stretched : {0, 1}) {
        grid->setRowStretch(stretched + 1, 1);
        grid->setColumnStretch(stretched, 1);
    }
    setContent(page);
    addTool(m_network);
    connect(m_network, &QComboBox::activated, this, &TrendPage::showNetwork);
    connect(m_table, &TableView::rowChosen, this,
            [this](std::size_t row) { showLayer(m_layers[m_table->positionOf(static_cast<int>(row))]); });
}

void TrendPage::display(std::vector<Trend> trends, const QString &why)
{
    // These read the trends.
    m_table->setTable({});
    m_latency->display({});
    m_layer->display({});
    m_trends = std::move(trends);
    m_network->clear();
    for (const Trend &trend : m_trends)
        m_network->addItem(plain(trend.title));
    m_network->setVisible(m_trends.size() > 1);
    setEmptyText(m_trends.empty() ? why : QString());
    if (!m_trends.empty())
        showNetwork();
}

void TrendPage::showNetwork()
{
    constexpr std::size_t mostSaid = 4;
    const Trend &trend = m_trends[m_network->currentIndex()];
    QStringList lines;
    for (const std::vector<std::string> sentences = trend.sentences();
         const std::string &sentence : sentences | std::views::reverse | std::views::take(mostSaid))
        lines.prepend(plain(sentence));
    m_changes->setText(lines.join('\n'));
    setSubtitle(tr("%1 over %2, with %3")
                    .arg(plain(trend.title), countText(trend.builds.size(), "build"),
                         countText(trend.changes.size(), "lasting change")));
    m_latency->display(
        [&trend](Canvas &canvas, LayoutBox box, const Palette &palette) { paintTrend(canvas, box, palette, trend); });
    m_layers = layersByChange(trend);
    m_table->setTable(trendLayerTable(trend, m_layers));
    m_layer->display({});
    if (!m_layers.empty()) {
        m_table->showRow(0, true);
        showLayer(m_layers[m_table->positionOf(0)]);
    }
}

void TrendPage::showLayer(std::size_t layer)
{
    m_layer->display(
        [&trend = m_trends[m_network->currentIndex()], layer](Canvas &canvas, LayoutBox box, const Palette &palette) {
            paintTrend(canvas, box, palette, trend, layer);
        });
}

} // namespace layerline
