#pragma once

#include "views/compare/baseline.h"
#include "views/kit/panel.h"

class QCheckBox;
class QPushButton;

namespace layerline {

class CanvasView;

class LinkedTable;
class OverlaidHistograms;

enum class WhichSide : std::uint8_t { Base, Changed };

// The verdict, a waterfall from the old latency to the new, the table, and the graph coloured by change.
class ComparePage : public Panel, public Uses<OpenDocument, SelectionState>
{
    Q_OBJECT

public:
    ComparePage(const UsesAll &state, Baseline &baseline);

    using Panel::addTool;

signals:
    void sideClicked(layerline::WhichSide side);
    void filesDropped(layerline::WhichSide side, const std::vector<std::filesystem::path> &paths);

protected:
    void refresh() override;
    bool eventFilter(QObject *watched, QEvent *event) override;

private:
    // Where a layer ran in each side's typical inference, from that inference's start.
    struct Bars {
        std::optional<TimeRange> base;
        std::optional<TimeRange> changed;
        Change change = Change::Same;
    };

    QLayout *makeSides();
    QWidget *makeResult(const UsesAll &state);
    double baseScale() const;
    void fillTable();
    void showHistograms();
    void paintBars(QPainter &painter, const QRectF &cell, std::size_t row) const;

    Baseline &m_baseline;
    ComparisonPtr m_shown;
    std::array<QPushButton *, 2> m_sides{};
    QLabel *m_whyNone;
    QWidget *m_result = nullptr;
    QLabel *m_verdict;
    QLabel *m_summary;
    CanvasView *m_bridge;
    LinkedTable *m_table;
    OverlaidHistograms *m_histograms;
    Panel *m_graph = nullptr;
    QCheckBox *m_withoutDrift;
    std::vector<Bars> m_bars; // By row.
    Nanoseconds m_barsEnd = 1;
};

} // namespace layerline
