#pragma once

#include "views/graph/graph_picture.h"
#include "views/state/session.h"

#include <QPixmap>

class QPainter;

namespace layerline {

// Draws the part of a graph that is in view, in layout units, with less detail the smaller it is.
class GraphPainter
{
public:
    GraphPainter(const Session &session, const GraphPicture &picture, const std::optional<GraphColouring> &colouring);

    void paint(QPainter &painter, const QRectF &visible, double scale) const;
    QPixmap thumbnail(QSize size, double pixelRatio) const;
    void paintLegend(QPainter &painter, QRect rect) const;
    QString tooltipOf(std::size_t node) const;

private:
    QColor fillOf(std::size_t node) const;
    bool isCrossing(const LayoutEdge &edge) const;
    void paintEdge(QPainter &painter, const LayoutEdge &edge, double scale) const;
    void paintNode(QPainter &painter, std::size_t node, double scale) const;
    void paintNodeText(QPainter &painter, std::size_t node) const;

    struct NodeLook {
        std::optional<GraphColouring::Value> value;
        std::string_view backend;
        std::optional<std::size_t> emphasisedInput;
        bool isEmphasised = false;
        bool isMatch = false;
    };

    const Session &m_session;
    const GraphPicture &m_picture;
    std::optional<GraphColouring> m_colouring;
    std::vector<NodeLook> m_looks;
    bool m_hasMatches = false;
    bool m_hasCrossings = false;
};

} // namespace layerline
