#include "views/kit/screen_canvas.h"

#include "views/kit/strings.h"
#include "views/kit/theme.h"

#include <QPainterPath>

namespace layerline {
namespace {

// Text in layout units, which must not follow the screen's dots per inch.
const QFont &fontOf(Canvas::Font wanted)
{
    static std::map<std::pair<int, bool>, QFont> fonts;
    const auto [entry, isNew] = fonts.try_emplace({wanted.pixels, wanted.isBold});
    if (isNew) {
        entry->second = smallFont(wanted.isBold ? QFont::Medium : QFont::Normal);
        entry->second.setPixelSize(wanted.pixels);
        entry->second.setHintingPreference(QFont::PreferNoHinting);
    }
    return entry->second;
}

QPen penOf(Canvas::Stroke stroke)
{
    QPen pen(QColor(stroke.colour), stroke.width, stroke.dash == Canvas::Dash::Dotted ? Qt::DotLine : Qt::SolidLine,
             Qt::FlatCap);
    if (stroke.dash == Canvas::Dash::Dashed)
        pen.setDashPattern({2.5, 1.5});
    return pen;
}

} // namespace

void ScreenCanvas::box(LayoutBox box, double radius, Rgb fill, std::optional<Stroke> outline, std::string_view)
{
    if (radius == 0)
        return m_painter.fillRect(toQt(box), QColor(fill));
    m_painter.setPen(outline ? penOf(*outline) : Qt::NoPen);
    m_painter.setBrush(QColor(fill));
    m_painter.drawRoundedRect(toQt(box), radius, radius);
}

void ScreenCanvas::curve(std::span<const LayoutPoint> points, Stroke stroke)
{
    QPainterPath path({points[0].x, points[0].y});
    for (const auto [x, y] : points.subspan(1)) {
        const QPointF from = path.currentPosition();
        if (from.x() == x || stroke.width == 0)
            path.lineTo(x, y);
        else
            path.cubicTo(from.x(), (from.y() + y) / 2, x, (from.y() + y) / 2, x, y);
    }
    m_painter.strokePath(path, penOf(stroke));
}

void ScreenCanvas::arrowhead(LayoutPoint tip, Rgb colour)
{
    m_painter.setPen(Qt::NoPen);
    m_painter.setBrush(QColor(colour));
    m_painter.drawConvexPolygon(QPolygonF({{tip.x, tip.y}, {tip.x - 3.5, tip.y - 5}, {tip.x + 3.5, tip.y - 5}}));
}

void ScreenCanvas::text(LayoutBox box, std::string_view text, Font font, Rgb colour)
{
    m_painter.setFont(fontOf(font));
    m_painter.setPen(QColor(colour));
    m_painter.drawText(toQt(box), Qt::AlignVCenter | Qt::TextDontClip,
                       QFontMetricsF(fontOf(font)).elidedText(plain(text), Qt::ElideMiddle, box.width + 0.5));
}

void CanvasView::display(Painter painter)
{
    m_paint = std::move(painter);
    update();
}

void CanvasView::paintEvent(QPaintEvent *)
{
    QPainter painter(this);
    painter.fillRect(rect(), theme().surface);
    ScreenCanvas canvas(painter);
    if (m_paint)
        m_paint(canvas, {12, 6, width() - 24.0, height() - 12.0}, Palette{theme().isDark});
}

double ScreenCanvas::widthOf(std::string_view text, Font font) const
{
    return QFontMetricsF(fontOf(font)).horizontalAdvance(plain(text));
}

} // namespace layerline
