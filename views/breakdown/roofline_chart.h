#pragma once

#include "model/analysis/roofline.h"
#include "views/kit/plot.h"
#include "views/state/uses.h"

namespace layerline {

// A disc for each layer, sized by its time, under the roofs. Both axes are logarithmic.
class RooflineChart : public Plot, public Uses<SelectionState>
{
    Q_OBJECT

public:
    explicit RooflineChart(const Uses &state);
    void display(CostsPtr costs, Roofline roofline, Roofline::Roofs roofs);
    QPointF positionOf(const Roofline::Point &point) const;
    // Whether compute or memory traffic bounds it, and how near it comes. Empty for a layer without a point.
    QString describe(LayerId layer) const;

protected:
    void paintOver(QPainter &painter) override;
    void mousePressEvent(QMouseEvent *event) override;
    void mouseMoveEvent(QMouseEvent *event) override;

private:
    double radiusOf(const Roofline::Point &point) const;
    const Roofline::Point *pointAt(QPointF position) const;

    CostsPtr m_costs;
    Roofline m_roofline;
    Roofline::Roofs m_roofs;
};

} // namespace layerline
