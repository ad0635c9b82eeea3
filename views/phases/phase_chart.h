#pragma once

#include "views/phases/phase_sheet.h"

#include <QWidget>

namespace layerline {

// Stacked bars of a sheet, in the timeline's colours, so that its legend is the timeline's too: a bar for each phase
// stacked by layer, or one for each layer stacked by phase.
class PhaseChart : public QWidget
{
    Q_OBJECT

public:
    struct Segment {
        PhaseCell cell;
        double time = 0;
        QColor colour;
        QRectF rect;
    };
    struct Bar {
        QString title;
        double time = 0;
        std::vector<Segment> segments;
        QRectF band;
    };

    PhaseChart();

    void setSheet(const PhaseSheet &sheet, bool stacksPhases);
    void setSelectedCells(std::vector<PhaseCell> cells);
    const std::vector<Bar> &bars() const { return m_bars; }
    QSize minimumSizeHint() const override { return {260, 60}; }

signals:
    void cellChosen(PhaseCell cell);

protected:
    void paintEvent(QPaintEvent *) override;
    void resizeEvent(QResizeEvent *) override { arrange(); }
    void mousePressEvent(QMouseEvent *event) override;
    bool event(QEvent *event) override;

private:
    struct Key {
        QString title;
        QColor colour;
        QRectF rect;
    };

    void stackLayers(const PhaseSheet &sheet);
    void stackPhases(const PhaseSheet &sheet);
    void addBar(const QString &title, std::vector<Segment> segments);
    void arrange();
    const Segment *segmentAt(QPointF position) const;

    std::vector<Key> m_keys;
    std::vector<Bar> m_bars;
    std::vector<PhaseCell> m_selected;
};

} // namespace layerline
