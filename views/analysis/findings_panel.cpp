#include "views/analysis/findings_panel.h"

#include "views/analysis/result_table.h"
#include "views/kit/strings.h"

#include <QCheckBox>
#include <QHeaderView>

namespace layerline {

FindingsPanel::FindingsPanel(Session &session, Insights &insights)
    : Panel(session, tr("Findings")),
      m_insights(insights),
      m_table(new ResultTable(
          session,
          {{tr("At stake"), Qt::AlignRight, 8}, {tr("Finding"), Qt::AlignLeft, 46}, {tr("Evidence"), Qt::AlignLeft}})),
      m_warmUp(new QCheckBox(tr("Leave out warm-up")))
{
    m_table->setWordWrap(true);
    m_table->setTextElideMode(Qt::ElideRight);
    m_table->setVerticalScrollMode(QAbstractItemView::ScrollPerPixel);
    m_table->verticalHeader()->setMinimumSectionSize(fontMetrics().height() + 10);
    m_table->onChosen = [this](std::size_t row) { m_insights.select(m_shown->findings[row]); };
    connect(m_table->horizontalHeader(), &QHeaderView::sectionResized, m_table, &QTableView::resizeRowsToContents);
    setContent(m_table);
    addTool(m_warmUp);
    connect(m_warmUp, &QCheckBox::clicked, &insights, &Insights::setWarmUpLeftOut);
    connect(&insights, &Insights::changed, this, &FindingsPanel::invalidate);
    connect(&session, &Session::traceChanged, this, [this] {
        if (!m_shown)
            invalidate();
    });
}

void FindingsPanel::refresh()
{
    m_shown = m_insights.result();
    std::vector<ResultTable::Row> rows;
    for (const Finding &found : m_shown ? std::span(m_shown->findings) : std::span<const Finding>())
        rows.push_back({.cells = {durationText(found.atStake), plain(found.headline), plain(found.evidence)},
                        .stressedColumn = 1});
    setEmptyText(!session().network() ? tr("Findings are about a network, and this capture has none.")
                 : !m_shown           ? tr("Looking…")
                 : rows.empty()       ? tr("Nothing stands out in this network.")
                                      : QString());
    setSubtitle(rows.empty() ? QString() : tr("Ranked by the time at stake over the whole run. Pick one to see it."));
    m_table->setRows(std::move(rows));
    m_table->resizeRowsToContents();
    const bool isLeftOut = session().skippedInferences() > 0;
    m_warmUp->setChecked(isLeftOut);
    m_warmUp->setVisible(isLeftOut || (m_shown && m_shown->warmUp));
}

} // namespace layerline
