#include "views/kit/table.h"

#include "views/kit/passing_text.h"
#include "views/kit/strings.h"
#include "views/kit/theme.h"

#include <QAction>
#include <QApplication>
#include <QClipboard>
#include <QHeaderView>
#include <QKeyEvent>
#include <QLineEdit>
#include <QPainter>
#include <QScopedValueRollback>
#include <QStyledItemDelegate>

namespace layerline {
namespace {

class CellDelegate : public QStyledItemDelegate
{
public:
    using QStyledItemDelegate::QStyledItemDelegate;

    void paint(QPainter *painter, const QStyleOptionViewItem &option, const QModelIndex &index) const override
    {
        if (option.state & QStyle::State_Selected)
            painter->fillRect(option.rect, theme().selection);
        QRect inner = option.rect.adjusted(padding + (index.column() == 0 ? 2 : 0), 0, -padding, 0);
        if (const QVariant bar = index.data(TableCells::BarRole); bar.toDouble() > 0) {
            const int room = inner.width() - option.fontMetrics.horizontalAdvance("100.0%") - padding;
            painter->fillRect(
                QRectF(inner.left(), inner.top() + 5, std::max(1.0, bar.toDouble() * room), inner.height() - 10),
                theme().time(bar.toDouble()));
        }
        const QVariant colour = index.data(Qt::ForegroundRole);
        painter->setPen(colour.isValid() ? colour.value<QColor>() : theme().text);
        const QString text = index.data().toString();
        const int alignment = index.data(Qt::TextAlignmentRole).toInt();
        if (text.isEmpty() || (alignment & Qt::AlignRight && drawIfItFits(*painter, option.font, inner, text)))
            return;
        // Names differ at their ends, and sentences at their starts.
        const Qt::TextElideMode mode = text.count(' ') > 6 ? Qt::ElideRight : Qt::ElideMiddle;
        painter->drawText(inner, alignment, option.fontMetrics.elidedText(text, mode, inner.width()));
    }

    QSize sizeHint(const QStyleOptionViewItem &option, const QModelIndex &index) const override
    {
        const int bar = index.data(TableCells::BarRole).isValid() ? 64 : 0;
        return {option.fontMetrics.horizontalAdvance(index.data().toString()) + 2 * padding + 12 + bar,
                option.fontMetrics.height() + 5};
    }

private:
    static constexpr int padding = 7;

    // Most cells are numbers that do.
    bool drawIfItFits(QPainter &painter, const QFont &font, const QRectF &room, const QString &text) const
    {
        if (std::exchange(m_font, font) != font || !m_rawFont.isValid())
            m_rawFont = QRawFont::fromFont(font);
        const PassingText number(m_rawFont, text);
        if (number.width() > room.width() || !number.isWhole())
            return false;
        number.draw(painter, room.adjusted(room.width() - number.width(), 0, 0, 0));
        return true;
    }

    mutable QFont m_font;
    mutable QRawFont m_rawFont;
};

} // namespace

int TableCells::columnCount(const QModelIndex &parent) const
{
    return parent.isValid() ? 0 : static_cast<int>(m_headings.size());
}

QVariant TableCells::headerData(int section, Qt::Orientation orientation, int role) const
{
    if (orientation != Qt::Horizontal || section < 0 || section >= columnCount())
        return {};
    const Heading &heading = m_headings[section];
    const QString arrow = section != m_sortColumn ? "" : m_isDescending ? "↓" : "↑";
    if (role == Qt::DisplayRole)
        return (heading.isNumber ? arrow + " " + heading.title : heading.title + " " + arrow).trimmed();
    if (role == CopyRole)
        return heading.copiedUnit.isEmpty() ? heading.title : heading.title + " (" + heading.copiedUnit + ")";
    if (role == Qt::ToolTipRole && !heading.help.isEmpty())
        return heading.help;
    if (role == Qt::TextAlignmentRole)
        return (Qt::AlignVCenter | (heading.isNumber ? Qt::AlignRight : Qt::AlignLeft)).toInt();
    return {};
}

QVariant TableCells::data(const QModelIndex &index, int role) const
{
    const auto row = static_cast<std::size_t>(index.row());
    if (!index.isValid() || row >= m_validRows)
        return {};
    if (role == Qt::DisplayRole || role == CopyRole)
        return text(row, index.column(), role == CopyRole);
    if (role == Qt::TextAlignmentRole)
        return headerData(index.column(), Qt::Horizontal, role);
    if (role == Qt::ToolTipRole && !m_headings[index.column()].isNumber)
        return tooltip(text(row, index.column(), false));
    return extra(row, index.column(), role);
}

void TableCells::sort(int column, Qt::SortOrder order)
{
    // QTableView::sortByColumn asks twice.
    if (column == m_sortColumn && m_isDescending == (order == Qt::DescendingOrder))
        return;
    m_sortColumn = column;
    m_isDescending = order == Qt::DescendingOrder;
    reorder();
}

void TableCells::update(std::vector<Heading> headings, const std::function<std::size_t()> &change)
{
    if (headings != m_headings) {
        beginResetModel();
        m_headings = std::move(headings);
        m_rowCount = static_cast<int>(m_validRows = change());
        endResetModel();
        return;
    }
    const int count = static_cast<int>(m_validRows = change());
    if (count > m_rowCount) {
        beginInsertRows({}, m_rowCount, count - 1);
        m_rowCount = count;
        endInsertRows();
    } else if (count < m_rowCount) {
        beginRemoveRows({}, count, m_rowCount - 1);
        m_rowCount = count;
        endRemoveRows();
    }
    if (count > 0)
        emit dataChanged(index(0, 0), index(count - 1, columnCount() - 1));
}

TableView::TableView(TableCells *cells, int stretched) : m_stretched(stretched)
{
    cells->setParent(this);
    setModel(cells);
    setItemDelegate(new CellDelegate(this));
    setSelectionBehavior(SelectRows);
    setAlternatingRowColors(true);
    setShowGrid(false);
    viewport()->setAttribute(Qt::WA_OpaquePaintEvent); // Or each widget behind it would be filled first.
    setTabKeyNavigation(false);
    setHorizontalScrollMode(ScrollPerPixel);
    verticalHeader()->hide();
    verticalHeader()->setMinimumSectionSize(1);
    verticalHeader()->setDefaultSectionSize(fontMetrics().height() + 5);
    horizontalHeader()->setHighlightSections(false);
    horizontalHeader()->setResizeContentsPrecision(40);
    horizontalHeader()->setSortIndicator(-1, Qt::AscendingOrder);
    setSortingEnabled(true);

    addCopyCommand(*this, [this] { copySelection(); });
    // Once the user has sized a column, they all stay as they are until they are fitted again.
    connect(horizontalHeader(), &QHeaderView::sectionResized, this, [this] {
        if (!m_isStretching && QApplication::mouseButtons() != Qt::NoButton && horizontalHeader()->underMouse())
            m_naturalWidths.clear();
    });
    connect(cells, &QAbstractItemModel::modelReset, this, &TableView::fitColumns);
    connect(cells, &QAbstractItemModel::rowsInserted, this, [this](const QModelIndex &, int first) {
        if (first == 0)
            fitColumns();
    });
}

bool TableView::isNumberColumn(int column) const
{
    return model()->headerData(column, Qt::Horizontal, Qt::TextAlignmentRole).toInt() & Qt::AlignRight;
}

void TableView::fitColumns()
{
    constexpr int widest = 420;
    m_naturalWidths.clear();
    for (int column = 0; column < model()->columnCount(); ++column) {
        const int least = isNumberColumn(column) ? fontMetrics().horizontalAdvance("000.0 ms") + 22 : 84;
        const int wanted = std::max({sizeHintForColumn(column), horizontalHeader()->sectionSizeHint(column), least});
        m_naturalWidths.push_back(column == m_stretched ? wanted : std::min(wanted, widest));
    }
    stretch();
}

// The stretched column takes the room that it has a use for. What is still left is shared, so that on a wide screen a
// row's numbers stay near its name.
void TableView::stretch()
{
    constexpr int narrowest = 200;
    constexpr int roomy = 320; // For longer names than those measured.
    const auto count = static_cast<int>(m_naturalWidths.size());
    if (m_stretched >= count || count != model()->columnCount())
        return;
    // Other text gives up its room before the names do.
    std::vector<int> widths = m_naturalWidths;
    int lacking = std::reduce(widths.begin(), widths.end()) - widths[m_stretched] +
                  std::min(roomy, widths[m_stretched]) - viewport()->width();
    for (int column = 0; column < count && lacking > 0; ++column) {
        constexpr int squeezed = 130;
        const int spare =
            column == m_stretched || isNumberColumn(column) ? 0 : std::clamp(widths[column] - squeezed, 0, lacking);
        widths[column] -= spare;
        lacking -= spare;
    }
    const int others = std::reduce(widths.begin(), widths.end()) - widths[m_stretched];

    const int room = viewport()->width() - others;
    const int share = std::max(0, room - std::max(roomy, m_naturalWidths[m_stretched])) / count;
    const int least = std::clamp(widths[m_stretched], narrowest, 240);
    for (int &width : widths)
        width += share;
    widths[m_stretched] = std::max(least, room - share * (count - 1));
    // Where they do not all fit, the edge of the view falls between two.
    int left = viewport()->width();
    int whole = 0;
    for (; whole < count && widths[whole] <= left; ++whole)
        left -= widths[whole];
    widths[m_stretched] += whole > m_stretched && whole < count ? left : 0;
    const QScopedValueRollback stretching(m_isStretching, true);
    for (int column = 0; column < count; ++column)
        setColumnWidth(column, widths[column]);
}

void TableView::paintEvent(QPaintEvent *event)
{
    QPainter(viewport()).fillRect(event->rect(), theme().surface);
    QTableView::paintEvent(event);
}

void TableView::resizeEvent(QResizeEvent *event)
{
    QTableView::resizeEvent(event);
    stretch();
}

void TableView::showRow(std::optional<std::size_t> row, bool scrollsToIt)
{
    const QModelIndex index = row ? model()->index(static_cast<int>(*row), 0) : QModelIndex();
    if (!index.isValid()) {
        clearSelection();
        return;
    }
    // The user may have selected further rows around it, to copy them.
    if (currentIndex().row() != index.row() || !selectionModel()->isSelected(index)) {
        setAutoScroll(false);
        selectionModel()->setCurrentIndex(index, QItemSelectionModel::ClearAndSelect | QItemSelectionModel::Rows);
        setAutoScroll(true);
    }
    if (scrollsToIt)
        scrollTo(index);
}

void TableView::keyPressEvent(QKeyEvent *event)
{
    const int before = currentIndex().row();
    QTableView::keyPressEvent(event);
    if (currentIndex().isValid() &&
        (currentIndex().row() != before || event->key() == Qt::Key_Return || event->key() == Qt::Key_Space))
        emit rowChosen(currentIndex().row());
}

void TableView::mousePressEvent(QMouseEvent *event)
{
    QTableView::mousePressEvent(event);
    if (const QModelIndex index = indexAt(event->pos()); selectionModel()->isSelected(index))
        emit rowChosen(index.row());
}

void TableView::copySelection() const
{
    constexpr qsizetype mostRows = 200'000;
    const auto line = [&](const std::function<QVariant(int)> &cell) {
        QStringList cells;
        for (int column = 0; column < model()->columnCount(); ++column)
            cells << cellForClipboard(cell(column).toString());
        return cells.join('\t');
    };
    QStringList lines{
        line([&](int column) { return model()->headerData(column, Qt::Horizontal, TableCells::CopyRole); })};
    QItemSelection ranges = selectionModel()->selection();
    std::ranges::sort(ranges, {}, &QItemSelectionRange::top);
    for (const QItemSelectionRange &range : ranges) {
        for (int row = range.top(); row <= range.bottom() && lines.size() <= mostRows; ++row)
            lines << line([&](int column) { return model()->index(row, column).data(TableCells::CopyRole); });
    }
    if (lines.size() > mostRows)
        lines << tr("Only the first %1 rows were copied.").arg(countText(mostRows));
    QApplication::clipboard()->setText(lines.join('\n') + '\n');
}

QAbstractItemDelegate *makeCellDelegate(QObject *parent)
{
    return new CellDelegate(parent);
}

void copyRows(const QAbstractItemView &tree)
{
    QString text;
    const int columns = tree.model()->columnCount();
    for (const QModelIndex &row : tree.selectionModel()->selectedRows()) {
        for (int column = 0; column < columns; ++column) {
            const QModelIndex cell = row.siblingAtColumn(column);
            const QVariant exact = cell.data(TableCells::CopyRole);
            text += cellForClipboard((exact.isValid() ? exact : cell.data()).toString()) +
                    (column + 1 < columns ? '\t' : '\n');
        }
    }
    QApplication::clipboard()->setText(text);
}

void addCopyCommand(QWidget &view, const std::function<void()> &copy)
{
    auto *action = new QAction(&view);
    action->setObjectName("own copy");
    QObject::connect(action, &QAction::triggered, &view, copy);
}

QAction *copyCommandOf(const QWidget &view)
{
    return view.findChild<QAction *>("own copy", Qt::FindDirectChildrenOnly);
}

QLineEdit *makeFilterBox(const QString &name)
{
    auto *box = new QLineEdit;
    box->setPlaceholderText(name);
    box->setAccessibleName(name);
    box->setClearButtonEnabled(true);
    box->setFixedWidth(140);
    return box;
}

QString cellForClipboard(QString text)
{
    bool isNumber = false;
    text.toDouble(&isNumber);
    // A quotation mark would open a cell that swallows the tabs after it.
    const bool isUnsafe = couldBeFormula(text.toStdString()) || text.trimmed().startsWith('"');
    return !isNumber && isUnsafe ? text.prepend('\'') : text;
}

} // namespace layerline
