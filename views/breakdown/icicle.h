#pragma once

#include "views/breakdown/cost_tree.h"

namespace layerline {

// The breakdown as rows of boxes, each as wide as its share and above its parts. A double click zooms in or out.
class Icicle : public QWidget, public Uses<SelectionState>
{
    Q_OBJECT

public:
    explicit Icicle(const Uses &state);
    void display(BreakdownPtr result);
    // Empty if it is too narrow to be drawn.
    QRectF rectOf(std::size_t node) const;

protected:
    void paintEvent(QPaintEvent *event) override;
    void mousePressEvent(QMouseEvent *event) override;
    void mouseDoubleClickEvent(QMouseEvent *event) override;
    bool event(QEvent *event) override;

private:
    using Box = std::pair<std::size_t, QRectF>;
    std::vector<Box> boxes() const;
    std::optional<std::size_t> nodeAt(QPointF position) const;
    QString figuresOf(std::size_t node) const;

    BreakdownPtr m_result;
    std::size_t m_top = 0;
};

} // namespace layerline
