#include "views/analysis/result_table.h"

#include "views/kit/strings.h"

#include <QPainter>
#include <QResizeEvent>
#include <QStyledItemDelegate>

#include <numeric>

namespace layerline {
namespace {

// Paints over what the table's own delegate makes of an empty cell.
class PaintingDelegate : public QStyledItemDelegate
{
public:
    PaintingDelegate(QAbstractItemView *table, ResultTable::Painter painter)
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
    ResultTable::Painter m_paint;
};

} // namespace

class ResultTable::Model : public TableModel
{
public:
    explicit Model(std::vector<Heading> headings) : m_headings(std::move(headings)) { setRows({}); }

    std::size_t positionOf(std::size_t shownRow) const { return m_order[shownRow]; }
    std::optional<LayerId> layerAt(std::size_t shownRow) const { return m_rows[m_order[shownRow]].layer; }
    std::optional<std::size_t> shownRowOf(LayerId layer) const
    {
        const auto found = std::ranges::find(m_order, layer, [this](std::size_t at) { return m_rows[at].layer; });
        return found == m_order.end() ? std::nullopt : std::optional<std::size_t>(found - m_order.begin());
    }

    void setRows(std::vector<Row> rows)
    {
        update(m_headings, [&] {
            m_rows = std::move(rows);
            m_order.resize(m_rows.size());
            std::iota(m_order.begin(), m_order.end(), 0);
            if (sortColumn() >= 0)
                std::ranges::stable_sort(m_order, std::bind_front(&Model::isBefore, this));
            return m_rows.size();
        });
    }

protected:
    QString text(std::size_t row, int column, bool isForCopy) const override
    {
        const Cell &cell = m_rows[m_order[row]].cells[column];
        if (isForCopy && cell.value)
            return QString::number(*cell.value, 'g', 15);
        return cell.wording ? cell.wording() : cell.text;
    }

    QVariant extra(std::size_t row, int column, int role) const override
    {
        const QColor &colour = m_rows[m_order[row]].cells[column].colour;
        return role == Qt::ForegroundRole && colour.isValid() ? colour : QVariant();
    }

    void reorder() override { setRows(std::move(m_rows)); }

private:
    // Cells without a value come last either way.
    bool isBefore(std::size_t one, std::size_t other) const
    {
        const Cell &left = m_rows[one].cells[sortColumn()];
        const Cell &right = m_rows[other].cells[sortColumn()];
        if (left.value.has_value() != right.value.has_value())
            return left.value.has_value();
        if (left.value)
            return isDescending() ? *right.value < *left.value : *left.value < *right.value;
        return isDescending() ? right.text < left.text : left.text < right.text;
    }

    std::vector<Heading> m_headings;
    std::vector<Row> m_rows;
    std::vector<std::size_t> m_order;
};

ResultTable::ResultTable(Session &session, std::vector<TableModel::Heading> headings, int stretched)
    : TableView(new Model(std::move(headings)), stretched), m_session(session), m_model(static_cast<Model *>(model()))
{
    setMouseTracking(true);
    connect(this, &TableView::rowChosen, this, [this](std::size_t row) {
        if (const auto layer = m_model->layerAt(row))
            m_session.selectLayer(*layer);
    });
    connect(this, &QTableView::entered, this, [this](const QModelIndex &index) {
        const auto layer = m_model->layerAt(index.row());
        const auto network = m_session.selection().network;
        m_session.hoverLayer(layer && network ? std::optional(LayerRef{*network, *layer}) : std::nullopt);
    });
    connect(m_model, &QAbstractItemModel::dataChanged, this, [this] { followSelection(false); });
    connect(&session, &Session::selectionChanged, this, [this] { followSelection(true); });
}

void ResultTable::setRows(std::vector<Row> rows)
{
    const bool wasEmpty = m_model->rowCount() == 0;
    m_model->setRows(std::move(rows));
    if (wasEmpty)
        followSelection(true);
}

void ResultTable::setPainter(int column, Painter painter)
{
    const auto paint = [this, painter = std::move(painter)](QPainter &device, const QRectF &cell, std::size_t row) {
        painter(device, cell, m_model->positionOf(row));
    };
    setItemDelegateForColumn(column, new PaintingDelegate(this, paint));
}

// A row of no layer stays selected while the user is in this table.
void ResultTable::followSelection(bool scrollsToIt)
{
    const std::optional<LayerId> layer = m_session.selection().layer;
    const QModelIndex current = currentIndex();
    if (hasFocus() && current.isValid() && !m_model->layerAt(current.row()))
        return;
    showRow(layer ? m_model->shownRowOf(*layer) : std::nullopt, scrollsToIt);
}

// Long names leave room for the painted column.
int ResultTable::sizeHintForColumn(int column) const
{
    return std::min(TableView::sizeHintForColumn(column), width() / 4);
}

void ResultTable::resizeEvent(QResizeEvent *event)
{
    TableView::resizeEvent(event);
    if (event->size().width() != event->oldSize().width())
        fitColumns();
}

void ResultTable::leaveEvent(QEvent *)
{
    m_session.hoverLayer(std::nullopt);
}

ResultTable::Cell timeCell(std::optional<Nanoseconds> time)
{
    if (!time)
        return {};
    return {.value = static_cast<double>(*time), .wording = [time = *time] { return durationText(time); }};
}

} // namespace layerline
