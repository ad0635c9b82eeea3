#pragma once

#include <QGlyphRun>
#include <QRawFont>

class QPainter;

namespace layerline {

// A text that is drawn once, such as a duration or an inference's number. Laying it out, as QPainter would, takes ten
// times as long as setting its glyphs side by side, and a frame can have a thousand.
class PassingText
{
public:
    PassingText(const QRawFont &font, const QString &text);

    // Whether the font has every character. No other font stands in for it.
    bool isWhole() const { return !m_run.glyphIndexes().contains(0); }
    double width() const { return m_width; }
    // From the left of the rectangle, at half its height.
    void draw(QPainter &painter, const QRectF &rect) const;

private:
    QGlyphRun m_run;
    double m_width = 0;
};

} // namespace layerline
