#include "views/timeline/lane_painter.h"

#include "model/statistics/robust.h"
#include "model/storage/halves.h"
#include "views/kit/passing_text.h"
#include "views/kit/strings.h"
#include "views/kit/theme.h"
#include "views/state/span_text.h"

#include <QPainter>

namespace layerline {
namespace {

constexpr double narrowestWideSpan = 4;
constexpr int narrowestLabel = 44;

// One row of device pixels, which is repeated down the lane: far cheaper than a rectangle for each span.
class Scanline
{
public:
    Scanline(double left, double width, double pixelRatio)
        : m_left(left),
          m_ratio(pixelRatio),
          m_image(std::max(1, static_cast<int>(width * pixelRatio)), 1, QImage::Format_ARGB32_Premultiplied),
          m_pixels(reinterpret_cast<QRgb *>(m_image.bits()), m_image.width()),
          m_claims(m_pixels.size(), -1)
    {
        m_image.fill(Qt::transparent);
    }

    // At least one pixel. Where spans share a pixel, the highest claim has it.
    void fill(double left, double right, QRgb colour, Nanoseconds claim)
    {
        const std::size_t first = columnOf(left);
        const std::size_t end = std::min(std::max(columnOf(right), first + 1), m_pixels.size());
        for (std::size_t at = first; at < end; ++at) {
            if (claim > m_claims[at]) {
                m_claims[at] = claim;
                m_pixels[at] = colour;
            }
        }
    }

    void paint(QPainter &painter, int top, int height) const
    {
        QBrush brush(m_image);
        brush.setTransform(QTransform::fromTranslate(m_left, 0).scale(1 / m_ratio, 1 / m_ratio));
        painter.fillRect(QRectF(m_left, top, m_image.width() / m_ratio, height), brush);
    }

private:
    std::size_t columnOf(double x) const { return static_cast<std::size_t>(std::max(0.0, (x - m_left) * m_ratio)); }

    double m_left;
    double m_ratio;
    QImage m_image;
    std::span<QRgb> m_pixels;
    std::vector<Nanoseconds> m_claims;
};

} // namespace

void LanePainter::setScale(const TimeScale &scale)
{
    if (std::exchange(m_scale, scale) != scale)
        forget();
}

void LanePainter::forget()
{
    m_geometry.clear();
}

void LanePainter::beginFrame()
{
    const SpanStyle &style = m_highlights->spanStyle;
    m_isStyled = style.colour || style.isHidden || style.isHighlighted;
    m_looks.resize(m_document.trace().sites.endRow());
    ++m_frame;
    m_titles.clear();
    m_font = {};
}

void LanePainter::prepare(std::span<const std::pair<TrackId, std::size_t>> lanes)
{
    std::vector<decltype(m_geometry)::iterator> missing;
    for (const auto &lane : lanes) {
        if (const auto [slot, isNew] = m_geometry.try_emplace(lane); isNew)
            missing.push_back(slot);
    }
    const Trace &trace = m_document.trace();
    const double shown =
        static_cast<double>(trace.spans.size()) * ratioOf(m_scale.range.duration(), trace.extent.duration());
    inHalves(missing.size(), shown > fewestSpansForTwoThreads, [&](std::size_t first, std::size_t end) {
        for (const auto &slot : std::span(missing).subspan(first, end - first))
            slot->second = findGeometry(slot->first.first, slot->first.second);
    });
}

const LanePainter::Geometry &LanePainter::geometryOf(TrackId track, std::size_t lane)
{
    return findOrAdd(m_geometry, {track, lane}, [&] { return findGeometry(track, lane); });
}

LanePainter::Geometry LanePainter::findGeometry(TrackId track, std::size_t lane) const
{
    Geometry geometry;
    const Trace &trace = m_document.trace();
    // With more spans than pixels, runs of up to three pixels merge, which still draws them as narrow.
    const Lane &shown = trace[track].lanes[lane];
    const auto [first, end] = shown.rowsTouching(trace.spans, m_scale.range);
    const double pixels = static_cast<double>(end - first) > m_scale.width ? 3 : 1;
    const double resolution = std::min(pixels * m_scale.nanosecondsPerPixel(), static_cast<double>(maxTime));
    geometry.blocks = shown.blocks(trace.spans, m_scale.range, static_cast<Nanoseconds>(resolution));
    // Zoomed out, each of these misses the cache. In a loop that does nothing else the misses overlap.
    geometry.sites.resize(geometry.blocks.size());
    geometry.states.resize(geometry.blocks.size());
    for (std::size_t index = 0; index < geometry.blocks.size(); ++index) {
        const LaneBlock &block = geometry.blocks[index];
        geometry.sites[index] = trace.spans.site(block.longest);
        // A run of spans shows its state only if they are all instants.
        const bool showsState = block.count == 1 || block.longestDuration == 0;
        geometry.states[index] = showsState ? trace.spans.state(block.longest) : SpanState::Complete;
    }
    return geometry;
}

const LaneBlock *LanePainter::blockAt(TrackId track, std::size_t lane, double x)
{
    constexpr double reach = 4;
    const LaneBlock *nearest = nullptr;
    double least = reach;
    for (const LaneBlock &block : geometryOf(track, lane).blocks) {
        const double distance = std::max({m_scale.toX(block.time.begin) - x, x - m_scale.toX(block.time.end), 0.0});
        if (distance < least && !SpanLook(*this).isHidden(block.longest)) {
            least = distance;
            nearest = &block;
        }
    }
    return nearest;
}

// Without a style, all spans of a site look the same.
LanePainter::Look LanePainter::lookOf(SpanId span, SiteId site)
{
    Look &look = m_looks[raw(site)];
    if (m_isStyled || look.frame != m_frame) {
        const Selection &selection = *m_selection;
        const std::optional<LayerRef> layer = layerOf(m_document.trace(), span);
        const bool isSelected = layer && layer->network == selection.network && layer->layer == selection.layer;
        look = {SpanLook(*this).colourOf(span).rgb(), SpanLook(*this).isHidden(span),
                isSelected || (layer && layer == m_selection.hoveredLayer()), m_frame};
    }
    return look;
}

void LanePainter::paint(QPainter &painter, TrackId track, std::size_t lane, int top, int height)
{
    const Geometry &geometry = geometryOf(track, lane);
    if (geometry.blocks.empty())
        return;
    const std::optional<InferenceId> inference = m_selection->inference;
    const std::optional<SpanId> chosen =
        inference ? std::optional((*m_selection.network())[*inference].span) : std::nullopt;
    const QRgb accent = theme().accent.rgb();

    Scanline line(m_scale.left, m_scale.width, painter.device()->devicePixelRatioF());
    std::vector<std::tuple<SpanId, QRectF, QRgb>> decorated;
    std::vector<QRectF> outlines;
    std::vector<double> instants;
    for (std::size_t index = 0; index < geometry.blocks.size(); ++index) {
        const LaneBlock &block = geometry.blocks[index];
        Look look = lookOf(block.longest, geometry.sites[index]);
        if (look.isHidden)
            continue;
        if (block.longest == chosen)
            look.colour = blend(theme().accent, theme().surface, 0.55).rgb();
        const double left = std::max(m_scale.toX(block.time.begin), m_scale.left - 2);
        const double right = std::min(m_scale.toX(block.time.end), m_scale.right() + 2);
        const SpanState state = geometry.states[index];
        if (right - left < narrowestWideSpan) {
            line.fill(left, right, look.isLinked ? accent : look.colour,
                      look.isLinked ? maxTime : block.longestDuration);
            if (!hasDuration(state) && (instants.empty() || left - instants.back() > 7))
                instants.push_back(left);
            continue;
        }
        const QRectF rect(std::round(left), top, std::round(right) - std::round(left) - 1, height);
        line.fill(rect.left(), rect.right(), look.colour, 0);
        if (rect.width() >= narrowestLabel || state != SpanState::Complete)
            decorated.emplace_back(block.longest, rect, look.colour);
        if (look.isLinked)
            outlines.push_back(rect.adjusted(0, 0, -1, -1));
    }
    line.paint(painter, top, height);
    for (const auto &[span, rect, colour] : decorated)
        decorate(painter, span, rect, QColor(colour));
    painter.setBrush(Qt::NoBrush);
    painter.setPen(QPen(theme().accent, 1));
    painter.drawRects(outlines.data(), static_cast<int>(outlines.size()));
    painter.setPen(Qt::NoPen);
    painter.setBrush(theme().mutedText);
    for (const double x : instants)
        painter.drawConvexPolygon(QPolygonF({{x - 4, top + 0.0}, {x + 5, top + 0.0}, {x + 0.5, top + 6.0}}));
}

const QStaticText &LanePainter::labelOf(const QPainter &painter, const QString &text, int room)
{
    QStaticText &label = m_labels[{text, room}];
    if (label.text().isEmpty()) {

        constexpr int widestLabel = 1200;
        label.setTextFormat(Qt::PlainText);
        label.setText(painter.fontMetrics().elidedText(text, elisionOf(text), room > 0 ? room : widestLabel));
        label.prepare({}, painter.font());
    }
    return label;
}

// Only inferences differ from the other spans of their site.
const LanePainter::Title &LanePainter::titleOf(const QPainter &painter, SpanId span, SiteId site)
{
    const auto [title, isNew] = m_titles.try_emplace(site);
    if (isNew || m_document.trace()[site].role == SiteRole::Inference) {
        title->second.text = spanTitle(m_document.trace(), span);
        title->second.whole = labelOf(painter, title->second.text, 0);
    }
    return title->second;
}

void LanePainter::decorate(QPainter &painter, SpanId id, const QRectF &rect, const QColor &colour)
{
    const Span span = m_document.trace().spans[id];
    if (span.state == SpanState::Unplaced)
        painter.fillRect(rect, QBrush(withAlpha(theme().surface, 0.6), Qt::BDiagPattern));
    if (span.state == SpanState::Unfinished) {
        QLinearGradient fade(rect.right() - std::min(rect.width() / 2, 60.0), 0, rect.right(), 0);
        fade.setStops({{0, withAlpha(theme().surface, 0)}, {1, theme().surface}});
        painter.fillRect(rect, fade);
    }
    if (rect.width() < narrowestLabel)
        return;

    constexpr qsizetype mostLabelsKept = 20'000;
    if (m_labels.size() > mostLabelsKept)
        m_labels.clear();
    if (!m_font.isValid())
        m_font = QRawFont::fromFont(painter.font());
    const QColor ink = textOn(colour);
    painter.setPen(ink);
    const QRectF room = rect.adjusted(5, 0, -2, 0);
    const double taken = drawTitle(painter, id, span, room, colour);

    if (room.width() - taken <= 64 || span.state == SpanState::Unplaced)
        return;
    const QRectF rest = room.adjusted(taken + 7, 0, 0, 0);
    if (const PassingText duration(m_font, spanDurationText(span, false)); duration.width() <= rest.width()) {
        painter.setPen(blend(ink, colour, 0.25));
        duration.draw(painter, rest);
    }
}

double LanePainter::drawInferenceNumber(QPainter &painter, InferenceId inference, const QRectF &room) const
{
    for (const QString &text : {inferenceTitle(inference), QString::number(raw(inference))}) {
        if (const PassingText label(m_font, text); label.width() <= room.width()) {
            label.draw(painter, room);
            return label.width();
        }
    }
    return 0;
}

double LanePainter::drawTitle(QPainter &painter, SpanId id, const Span &span, const QRectF &room, const QColor &colour)
{
    // An inference that has a name shows it only where there is room for more than its number.
    constexpr double narrowestNamed = 160;
    const Trace &trace = m_document.trace();
    if (const Site &site = trace[span.site];
        site.role == SiteRole::Inference &&
        (room.width() < narrowestNamed || !addsToInferenceTitle(trace.nameOf(site)))) {
        if (const std::optional<InferenceRef> inference = trace.inferenceOf(id))
            return drawInferenceNumber(painter, inference->inference, room);
    }
    const Title &title = titleOf(painter, id, span.site);
    // Widths go in steps, so that the labels made for one frame serve the next.
    const QStaticText label = title.whole.size().width() <= room.width()
                                  ? title.whole
                                  : labelOf(painter, title.text, static_cast<int>(room.width()) / 12 * 12);
    const QPointF at(room.left(), std::round(room.center().y() - label.size().height() / 2));
    if (span.state == SpanState::Unplaced)
        painter.fillRect(QRectF(at, label.size()), colour);
    painter.drawStaticText(at, label);
    return label.size().width();
}

} // namespace layerline
