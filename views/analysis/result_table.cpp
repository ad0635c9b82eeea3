#include "views/analysis/result_table.h"

#include "views/kit/strings.h"

#include <QHeaderView>
#include <QMouseEvent>
#include <QPainter>
#include <QScopedValueRollback>
#include <QStyledItemDelegate>

namespace layerline {
namespace {

class PaintingDelegate : public QStyledItemDelegate
{
public:
    PaintingDelegate(QObject *parent, ResultTable::Painter painter)
        : QStyledItemDelegate(parent), m_paint(std::move(painter))
    {
    }

    void paint(QPainter *painter, const QStyleOptionViewItem &option, const QModelIndex &index) const override
    {
        QStyledItemDelegate::paint(painter, option, index);
        painter->save();
        painter->setClipRect(option.rect);
        m_paint(*painter, QRectF(option.rect).adjusted(8, 0, -8, 0), index.row());
        painter->restore();
    }

private:
    ResultTable::Painter m_paint;
};

} // namespace

class ResultTable::Model : public QAbstractTableModel
{
public:
    Model(QObject *parent, std::vector<Column> columns) : QAbstractTableModel(parent), m_columns(std::move(columns)) {}

    const std::vector<Row> &rows() const { return m_rows; }
    // No reset, so that the scroll position and the current row outlast a live update.
    void setRows(std::vector<Row> rows)
    {
        const int before = rowCount({});
        const int after = static_cast<int>(rows.size());
        if (after > before)
            beginInsertRows({}, before, after - 1);
        else if (after < before)
            beginRemoveRows({}, after, before - 1);
        m_rows = std::move(rows);
        if (after > before)
            endInsertRows();
        else if (after < before)
            endRemoveRows();
        if (after > 0)
            emit dataChanged(index(0, 0), index(after - 1, columnCount({}) - 1));
    }

    int rowCount(const QModelIndex &parent) const override
    {
        return parent.isValid() ? 0 : static_cast<int>(m_rows.size());
    }
    int columnCount(const QModelIndex &parent) const override
    {
        return parent.isValid() ? 0 : static_cast<int>(m_columns.size());
    }

    QVariant headerData(int section, Qt::Orientation orientation, int role) const override
    {
        if (orientation == Qt::Horizontal && role == Qt::DisplayRole)
            return m_columns[section].title;
        return orientation == Qt::Horizontal && role == Qt::TextAlignmentRole ? alignmentOf(section) : QVariant();
    }

    QVariant data(const QModelIndex &index, int role) const override
    {
        if (!index.isValid())
            return {};
        const Row &row = m_rows[index.row()];
        const QString text = row.cells.value(index.column());
        const bool isStressed = row.stressedColumn == index.column();
        if (role == Qt::DisplayRole)
            return text;
        if (role == Qt::TextAlignmentRole)
            return alignmentOf(index.column());
        if (role == Qt::ToolTipRole && m_columns[index.column()].characters == 0 && !text.isEmpty())
            return tooltip(text);
        if (role == Qt::ForegroundRole && isStressed && row.stress.isValid())
            return row.stress;
        if (role == Qt::FontRole && isStressed) {
            QFont font;
            font.setWeight(QFont::DemiBold);
            return font;
        }
        return {};
    }

private:
    QVariant alignmentOf(int column) const { return (m_columns[column].alignment | Qt::AlignVCenter).toInt(); }

    std::vector<Column> m_columns;
    std::vector<Row> m_rows;
};

ResultTable::ResultTable(Session &session, const std::vector<Column> &columns)
    : m_session(session), m_model(new Model(this, columns))
{
    setModel(m_model);
    setSelectionBehavior(SelectRows);
    setSelectionMode(SingleSelection);
    setShowGrid(false);
    setAlternatingRowColors(true);
    setWordWrap(false);
    setTextElideMode(Qt::ElideMiddle);
    setTabKeyNavigation(false);
    setMouseTracking(true);
    verticalHeader()->hide();
    verticalHeader()->setMinimumSectionSize(0);
    verticalHeader()->setDefaultSectionSize(fontMetrics().height() + 5);
    horizontalHeader()->setHighlightSections(false);
    horizontalHeader()->setSectionsClickable(false);
    for (int column = 0; column < std::ssize(columns); ++column) {
        if (columns[column].characters == 0)
            horizontalHeader()->setSectionResizeMode(column, QHeaderView::Stretch);
        else
            setColumnWidth(column, columns[column].characters * fontMetrics().horizontalAdvance('0') + 12);
    }

    onChosen = [this](std::size_t row) {
        if (const auto layer = m_model->rows()[row].layer)
            m_session.selectLayer(*layer);
    };
    connect(this, &QTableView::entered, this, [this](const QModelIndex &index) {
        const auto layer = m_model->rows()[index.row()].layer;
        const auto network = m_session.selection().network;
        m_session.hoverLayer(layer && network ? std::optional(LayerRef{*network, *layer}) : std::nullopt);
    });
    connect(&session, &Session::selectionChanged, this, &ResultTable::followSelection);
}

void ResultTable::setRows(std::vector<Row> rows)
{
    m_model->setRows(std::move(rows));
    followSelection();
}

void ResultTable::setPainter(int column, Painter painter)
{
    setItemDelegateForColumn(column, new PaintingDelegate(this, std::move(painter)));
}

void ResultTable::followSelection()
{
    const std::vector<Row> &rows = m_model->rows();
    if (m_isUserMoving || std::ranges::none_of(rows, [](const Row &row) { return row.layer.has_value(); }))
        return;
    const std::optional<LayerId> layer = m_session.selection().layer;
    const auto found = layer ? std::ranges::find(rows, layer, &Row::layer) : rows.end();
    if (found == rows.end())
        selectionModel()->clear();
    else if (const int row = static_cast<int>(found - rows.begin()); row != currentIndex().row())
        setCurrentIndex(m_model->index(row, 0));
}

void ResultTable::mousePressEvent(QMouseEvent *event)
{
    const QScopedValueRollback moving(m_isUserMoving, true);
    QTableView::mousePressEvent(event);
    if (const QModelIndex index = indexAt(event->pos()); index.isValid() && event->button() == Qt::LeftButton)
        onChosen(index.row());
}

void ResultTable::keyPressEvent(QKeyEvent *event)
{
    const QScopedValueRollback moving(m_isUserMoving, true);
    const int before = currentIndex().row();
    QTableView::keyPressEvent(event);
    const bool confirms = event->key() == Qt::Key_Space || event->key() == Qt::Key_Return;
    if (currentIndex().isValid() && (confirms || currentIndex().row() != before))
        onChosen(currentIndex().row());
}

void ResultTable::leaveEvent(QEvent *)
{
    m_session.hoverLayer(std::nullopt);
}

} // namespace layerline
