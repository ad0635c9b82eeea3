#include "views/kit/passing_text.h"

#include <QPainter>

#include <cmath>

namespace layerline {

PassingText::PassingText(const QRawFont &font, const QString &text)
{
    const QList<quint32> glyphs = font.glyphIndexesForString(text);
    QList<QPointF> places = font.advancesForGlyphIndexes(glyphs);
    for (QPointF &place : places)
        m_width += std::exchange(place, {m_width, 0}).x();
    m_run.setRawFont(font);
    m_run.setGlyphIndexes(glyphs);
    m_run.setPositions(places);
}

void PassingText::draw(QPainter &painter, const QRectF &rect) const
{
    const QRawFont font = m_run.rawFont();
    painter.drawGlyphRun({rect.left(), std::round(rect.center().y() + (font.ascent() - font.descent()) / 2)}, m_run);
}

} // namespace layerline
