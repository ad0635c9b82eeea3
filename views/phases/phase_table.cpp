#include "views/phases/phase_table.h"

#include "views/kit/theme.h"

#include <QHeaderView>

#include <cmath>

namespace layerline {
namespace {

using nnapi::Measure;
using nnapi::Phase;

QString helpOn(Phase phase)
{
    switch (phase) {
    case Phase::Initialization:
        return QObject::tr("Set-up that happens once in a process, such as finding the devices");
    case Phase::Preparation:
        return QObject::tr("Building the model");
    case Phase::Compilation:
        return QObject::tr("Compiling the model for its devices");
    case Phase::InputsAndOutputs:
        return QObject::tr("Setting an execution's inputs and outputs");
    case Phase::Compute:
        return QObject::tr("Execution less I/O and Results");
    case Phase::Results:
        return QObject::tr("Reading an execution's results");
    case Phase::Execution:
        return QObject::tr("I/O, Compute and Results together");
    case Phase::Termination:
        return QObject::tr("Freeing the model and its compilation");
    default:
        return QObject::tr("The whole run");
    }
}

} // namespace

class PhaseTable::Cells : public TableCells
{
public:
    const PhaseSheet &sheet() const { return m_sheet; }
    int shareColumn() const { return static_cast<int>(m_sheet.phases().size()) + 1; }

    void setSheet(const PhaseSheet &sheet)
    {
        std::vector<Heading> headings{{tr("Layer"), false, tr("A layer of Android's software stack")}};
        for (const Phase phase : sheet.phases())
            headings.push_back({plain(titleOf(phase)), true, helpOn(phase), "ns"});
        headings.push_back({tr("Of execution"), true, tr("The layer's share of all layers' execution time")});
        update(std::move(headings), [&] {
            m_sheet = sheet;
            return nnapi::tableLayers.size() + 1;
        });
    }

    // For any column but the first.
    PhaseCell cellAt(std::size_t row, int column) const
    {
        return {row < nnapi::tableLayers.size() ? std::optional(nnapi::tableLayers[row]) : std::nullopt,
                column < shareColumn() ? m_sheet.phases()[column - 1] : Phase::Execution};
    }

protected:
    QString text(std::size_t row, int column, bool isForCopy) const override
    {
        const PhaseCell cell = cellAt(row, std::max(column, 1));
        if (column == 0)
            return rowTitle(cell.layer);
        if (column == shareColumn()) {
            const auto share = cell.layer ? m_sheet.table.shareOfExecution(m_sheet.measure, *cell.layer) : std::nullopt;
            return share.value_or(0) == 0 ? QString() : percentText(*share);
        }
        const std::optional<double> time = m_sheet.at(cell, m_sheet.measure);
        if (!time)
            return tr("n/a");
        return isForCopy ? QString::number(std::llround(*time)) : *time == 0 ? "–" : durationText(*time);
    }

    QVariant extra(std::size_t row, int column, int role) const override
    {
        if (column == 0)
            return {};
        const PhaseCell cell = cellAt(row, column);
        const double time = m_sheet.at(cell, m_sheet.measure).value_or(0);
        if (role == Qt::ForegroundRole && time <= 0)
            return time < 0 ? theme().warning : theme().mutedText;
        return role == Qt::ToolTipRole ? tooltip(cellTitle(cell), explain(cell)) : QVariant();
    }

    void reorder() override {}

private:
    QStringList explain(PhaseCell cell) const
    {
        const std::optional<double> total = m_sheet.at(cell, Measure::Total);
        if (!total) {
            return {m_sheet.isPerExecution && m_sheet.table.executions == 0
                        ? tr("There is no execution to take the mean of.")
                        : tr("Not marked: applications and drivers need not mark every phase.")};
        }
        QStringList lines{tr("Total %1").arg(exactText(std::llround(*total)))};
        if (const std::optional<double> self = cell.layer ? m_sheet.at(cell, Measure::Self) : std::nullopt) {
            lines << tr("Self %1, without the layers that it calls").arg(exactText(std::llround(*self)));
            if (*self < 0)
                lines << tr("Negative because AOSP's rules miss some of this layer's time, or count another's twice.");
        }
        return lines;
    }

    PhaseSheet m_sheet;
};

PhaseTable::PhaseTable() : PhaseTable(new Cells) {}

// No column is stretched: the chart takes the room that is left.
PhaseTable::PhaseTable(Cells *cells) : TableView(cells, std::numeric_limits<int>::max()), m_cells(cells)
{
    setAccessibleName(tr("Time by layer and phase"));
    setSortingEnabled(false);
    setSelectionBehavior(SelectItems);
    horizontalHeader()->setSectionsClickable(true);
    connect(horizontalHeader(), &QHeaderView::sectionResized, this, &QWidget::updateGeometry);
}

void PhaseTable::setSheet(const PhaseSheet &sheet)
{
    m_cells->setSheet(sheet);
    fitCells();
}

void PhaseTable::resizeEvent(QResizeEvent *event)
{
    TableView::resizeEvent(event);
    fitCells();
}

// Tighter than other tables, so that a small screen shows every cell with the chart beside them.
void PhaseTable::fitCells()
{
    constexpr int padding = 18;
    for (int column = 0; column < m_cells->columnCount(); ++column) {
        const QString widest = column == 0                        ? rowTitle(nnapi::StackLayer::Application)
                               : column == m_cells->shareColumn() ? "100.0%"
                                                                  : "-0.00 ms";
        const QString title = m_cells->headerData(column, Qt::Horizontal, Qt::DisplayRole).toString();
        setColumnWidth(column, padding + std::max(fontMetrics().horizontalAdvance(widest),
                                                  fontMetrics().horizontalAdvance(title)));
    }
    const int rowHeight = (height() - horizontalHeader()->sizeHint().height()) / std::max(1, m_cells->rowCount());
    verticalHeader()->setDefaultSectionSize(std::clamp(rowHeight, fontMetrics().height(), 2 * fontMetrics().height()));
}

std::vector<PhaseCell> PhaseTable::selectedCells() const
{
    std::vector<PhaseCell> cells;
    for (const QModelIndex &index : selectedIndexes()) {
        for (int column = 1; column <= m_cells->shareColumn(); ++column) {
            if (index.column() == 0 || index.column() == column)
                cells.push_back(m_cells->cellAt(index.row(), column));
        }
    }
    return cells;
}

QModelIndex PhaseTable::indexOf(PhaseCell cell) const
{
    const std::span<const Phase> phases = m_cells->sheet().phases();
    return m_cells->index(static_cast<int>(cell.layer ? raw(*cell.layer) : nnapi::tableLayers.size()),
                          static_cast<int>(std::ranges::find(phases, cell.phase) - phases.begin()) + 1);
}

void PhaseTable::selectCell(PhaseCell cell)
{
    selectionModel()->setCurrentIndex(indexOf(cell), QItemSelectionModel::ClearAndSelect);
}

QSize PhaseTable::sizeHint() const
{
    return {horizontalHeader()->length() + style()->pixelMetric(QStyle::PM_ScrollBarExtent),
            horizontalHeader()->sizeHint().height() + verticalHeader()->length()};
}

} // namespace layerline
