#pragma once

#include <QAbstractTableModel>
#include <QTableView>

class QLineEdit;

namespace layerline {

// A table whose cells are made only when they are on screen.
class TableCells : public QAbstractTableModel
{
public:
    struct Heading {
        QString title;
        bool isNumber = false;
        QString help;
        QString copiedUnit;

        bool operator==(const Heading &) const = default;
    };
    // A fraction from 0 to 1 for this role draws a bar behind the cell's text.
    enum Role : std::uint16_t { BarRole = Qt::UserRole, CopyRole };

    using QAbstractTableModel::QAbstractTableModel;

    int rowCount(const QModelIndex &parent = {}) const override { return parent.isValid() ? 0 : m_rowCount; }
    int columnCount(const QModelIndex &parent = {}) const override;
    QVariant headerData(int section, Qt::Orientation orientation, int role) const override;
    QVariant data(const QModelIndex &index, int role) const override;
    void sort(int column, Qt::SortOrder order) override;

protected:
    // Plain text. What is copied may be more exact than what is shown.
    virtual QString text(std::size_t row, int column, bool isForCopy) const = 0;
    virtual QVariant extra(std::size_t /*row*/, int /*column*/, int /*role*/) const { return {}; }
    // The sort column or its order has changed.
    virtual void reorder() = 0;

    // Runs `change`, which returns the new number of rows, and tells the views no more than it must: with the same
    // headings they keep their scroll position and selection.
    void update(std::vector<Heading> headings, const std::function<std::size_t()> &change);
    int sortColumn() const { return m_sortColumn; }
    bool isDescending() const { return m_isDescending; }

private:
    std::vector<Heading> m_headings;
    int m_rowCount = 0;
    std::size_t m_validRows = 0;
    int m_sortColumn = -1;
    bool m_isDescending = false;
};

// Shows a TableCells: sortable, with whole rows selected, and Ctrl+C copying them as tab-separated text.
class TableView : public QTableView
{
    Q_OBJECT

public:
    // The column `stretched` takes the room that the others leave.
    explicit TableView(TableCells *cells, int stretched = 0);

    // Makes it the only selected row, or selects none, without emitting rowChosen().
    void showRow(std::optional<std::size_t> row, bool scrollsToIt);
    void fitColumns();
    void copySelection() const;

signals:
    // By a click or a key.
    void rowChosen(std::size_t row);

protected:
    void keyPressEvent(QKeyEvent *event) override;
    void mousePressEvent(QMouseEvent *event) override;
    void paintEvent(QPaintEvent *event) override;
    void resizeEvent(QResizeEvent *event) override;

private:
    bool isNumberColumn(int column) const;
    void stretch();

    int m_stretched;
    std::vector<int> m_naturalWidths;
    bool m_isStretching = false;
};

// Draws a cell as every table does, with a bar for TableCells::BarRole.
QAbstractItemDelegate *makeCellDelegate(QObject *parent);
// The selected rows of a tree, as tab-separated text.
void copyRows(const QAbstractItemView &tree);
// What the window's Copy does while this view has the keys.
void addCopyCommand(QWidget &view, const std::function<void()> &copy);
QAction *copyCommandOf(const QWidget &view);
QLineEdit *makeFilterBox(const QString &name);
// A cell for the clipboard: on one line, and never a spreadsheet's formula.
QString cellForClipboard(QString text);

} // namespace layerline
