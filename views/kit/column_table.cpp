#include "views/kit/column_table.h"

#include "model/storage/halves.h"
#include "views/kit/strings.h"
#include "views/kit/theme.h"

#include <QPainter>
#include <QResizeEvent>
#include <QStyledItemDelegate>

namespace layerline {

namespace {

// Paints over what the table's own delegate makes of an empty cell.
class PaintingDelegate : public QStyledItemDelegate
{
public:
    PaintingDelegate(QAbstractItemView *table, ColumnTable::Painter painter)
        : QStyledItemDelegate(table), m_table(table), m_paint(std::move(painter))
    {
    }

    void paint(QPainter *painter, const QStyleOptionViewItem &option, const QModelIndex &index) const override
    {
        m_table->itemDelegate()->paint(painter, option, index);
        painter->save();
        painter->setClipRect(option.rect);
        m_paint(*painter, QRectF(option.rect).adjusted(8, 0, -8, 0), index.row());
        painter->restore();
    }

private:
    QAbstractItemView *m_table;
    ColumnTable::Painter m_paint;
};

} // namespace

class ColumnTable::Cells : public TableCells
{
public:
    Table table;
    Ink ink;
    std::vector<std::size_t> order; // The positions of the rows as they are shown.
    std::optional<int> paintedColumn;

    void show(Table next)
    {
        std::vector<Heading> headings;
        headings.reserve(next.columns.size());
        for (const TableColumn &column : next.columns)
            headings.push_back({plain(column.title), column.isNumber(), plain(column.help), plain(column.exactUnit())});
        update(std::move(headings), [&] {
            table = std::move(next);
            m_largestShare = table.largestShare();
            order = toVector(std::views::iota(std::size_t{0}, table.rowCount));
            if (sortColumn() >= 0 && sortColumn() < std::ssize(table.columns))
                sortBy(cellsOf(table.columns[sortColumn()]));
            return order.size();
        });
    }

protected:
    QString text(std::size_t row, int column, bool isForCopy) const override
    {
        const TableColumn &of = table.columns[column];
        if (isForCopy)
            return QString::fromStdString(printable(of.exactText(order[row])));
        return column == paintedColumn ? QString() : plain(of.text(order[row]));
    }

    QVariant extra(std::size_t row, int column, int role) const override
    {
        const TableColumn &of = table.columns[column];
        if (const QColor colour = role == Qt::ForegroundRole && ink ? ink(order[row], of.key) : QColor();
            colour.isValid())
            return colour;
        // Empty bars too, so that the column has their room before a live capture's first inference.
        if (role == BarRole && of.unit == Unit::Share)
            return std::get<double>(*of.exactCell(order[row])) / m_largestShare;
        return {};
    }

    void reorder() override { show(table); }

private:
    std::vector<Cell> cellsOf(const TableColumn &column) const
    {
        constexpr std::size_t fewestRowsForTwoThreads = 2000;
        std::vector<Cell> cells(table.rowCount);
        inHalves(cells.size(), cells.size() >= fewestRowsForTwoThreads, [&](std::size_t first, std::size_t end) {
            for (std::size_t row = first; row < end; ++row)
                cells[row] = column.cell(row);
        });
        return cells;
    }

    // Empty cells come last either way.
    void sortBy(const std::vector<Cell> &keys)
    {
        const std::span filled(order.begin(), std::ranges::stable_partition(order, [&](std::size_t row) {
                                                  return keys[row].has_value();
                                              }).begin());
        if (filled.empty())
            return;
        // A column's cells are of one type. Beside their rows and as that, they sort several times as fast.
        std::visit(
            [&]<typename Value>(const Value &) {
                using Key = std::conditional_t<std::is_same_v<Value, std::string>, std::string_view, Value>;
                std::vector<std::pair<Key, std::size_t>> keyed;
                keyed.reserve(filled.size());
                for (const std::size_t row : filled) {
                    const Value *value = std::get_if<Value>(&*keys[row]);
                    keyed.emplace_back(value ? Key(*value) : Key(), row);
                }
                std::ranges::stable_sort(keyed, [isReversed = isDescending()](const auto &one, const auto &other) {
                    return isReversed ? other.first < one.first : one.first < other.first;
                });
                std::ranges::copy(keyed | std::views::values, filled.begin());
            },
            *keys[filled.front()]);
    }

    double m_largestShare = 1;
};

ColumnTable::ColumnTable(int stretched) : TableView(new Cells, stretched), m_cells(static_cast<Cells *>(model())) {}

void ColumnTable::setTable(Table table, Ink ink)
{
    m_cells->ink = std::move(ink);
    m_cells->show(std::move(table));
}

const Table &ColumnTable::table() const
{
    return m_cells->table;
}

std::size_t ColumnTable::positionOf(int shownRow) const
{
    return m_cells->order[shownRow];
}

void ColumnTable::setPainter(int column, Painter painter)
{
    m_cells->paintedColumn = column;
    const auto paint = [this, painter = std::move(painter)](QPainter &device, const QRectF &cell, std::size_t row) {
        painter(device, cell, m_cells->order[row]);
    };
    setItemDelegateForColumn(column, new PaintingDelegate(this, paint));
}

// Long names leave room for the painted column.
int ColumnTable::sizeHintForColumn(int column) const
{
    return std::min(TableView::sizeHintForColumn(column), m_cells->paintedColumn ? width() / 4 : QWIDGETSIZE_MAX);
}

void ColumnTable::resizeEvent(QResizeEvent *event)
{
    TableView::resizeEvent(event);
    if (m_cells->paintedColumn && event->size().width() != event->oldSize().width())
        fitColumns();
}

} // namespace layerline
