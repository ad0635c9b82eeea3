#include "views/analysis/heat_map_view.h"

#include "model/graph/wording.h"
#include "model/statistics/robust.h"
#include "views/kit/strings.h"
#include "views/kit/theme.h"
#include "views/state/span_text.h"

#include <QApplication>
#include <QHelpEvent>
#include <QPainter>
#include <QToolTip>

namespace layerline {
namespace {

// The colours end at a quarter of the median and at four times it.
constexpr double fullLevel = 2 * HeatMap::levelsPerDoubling;

// The first of `count` items that falls in a slot, when item i is in slot i * slotCount / count.
std::size_t firstIn(int slot, int slotCount, std::size_t count)
{
    return (slot * count + slotCount - 1) / slotCount;
}

} // namespace

HeatMapView::HeatMapView(const Uses &state) : Uses(state)
{
    setMouseTracking(true);
    setFocusPolicy(Qt::StrongFocus);
    setAttribute(Qt::WA_OpaquePaintEvent);
    connect(&m_selection, &SelectionState::changed, this, qOverload<>(&QWidget::update));
    connect(&m_selection, &SelectionState::hoverChanged, this, qOverload<>(&QWidget::update));
}

void HeatMapView::setMap(HeatMap map, SummaryPtr against)
{
    m_map = std::move(map);
    m_against = std::move(against);
    m_image = {};
    update();
}

QRect HeatMapView::area() const
{
    const QRect room = rect().adjusted(std::min(170, width() / 4), 4, -12, -2 * QFontMetrics(smallFont()).height() - 6);
    return {room.topLeft(), room.size().expandedTo({1, 1})};
}

QRect HeatMapView::gapsRow() const
{
    return {area().left(), area().bottom() + 5, area().width(), QFontMetrics(smallFont()).height() - 4};
}

std::optional<std::pair<InferenceId, Nanoseconds>> HeatMapView::gapsAt(QPoint position) const
{
    if (m_map.levels.empty() || !gapsRow().contains(position))
        return std::nullopt;
    return longestGaps(m_document.trace(), m_map.network, inferencesBetween(position.x(), position.x()));
}

void HeatMapView::paintGaps(QPainter &painter) const
{
    QImage line(gridSize().width(), 1, QImage::Format_RGB32);
    for (int x = 0; x < line.width(); ++x) {
        const auto start = [&](int slot) { return m_map.gaps.data() + firstIn(slot, line.width(), m_map.columnCount); };
        line.setPixelColor(x, 0, theme().change(*std::max_element(start(x), start(x + 1)) / fullLevel));
    }
    painter.drawImage(QRectF(gapsRow()), line);
    painter.setPen(theme().text);
    painter.drawText(QRect(6, gapsRow().top(), area().left() - 12, gapsRow().height()),
                     Qt::AlignRight | Qt::AlignVCenter | Qt::TextDontClip, tr("Gaps"));
}

QSize HeatMapView::gridSize() const
{
    return QSize(static_cast<int>(m_map.columnCount), static_cast<int>(m_map.layers.size())).boundedTo(area().size());
}

std::optional<std::size_t> HeatMapView::rowOf(std::optional<LayerId> layer) const
{
    const auto found = layer ? std::ranges::lower_bound(m_map.layers, *layer) : m_map.layers.end();
    return found != m_map.layers.end() && *found == layer ? std::optional<std::size_t>(found - m_map.layers.begin())
                                                          : std::nullopt;
}

QRectF HeatMapView::blockAt(std::size_t column, std::size_t row) const
{
    const QRectF whole = area();
    const QSize grid = gridSize();
    const QSizeF size(whole.width() / grid.width(), whole.height() / grid.height());
    const std::size_t x = column * grid.width() / m_map.columnCount;
    const std::size_t y = row * grid.height() / m_map.layers.size();
    return {whole.topLeft() + QPointF(static_cast<double>(x) * size.width(), static_cast<double>(y) * size.height()),
            size};
}

std::optional<QRectF> HeatMapView::rectOf(InferenceId inference, LayerId layer) const
{
    const auto column = m_map.columnOf(inference);
    const auto row = rowOf(layer);
    return column && row ? std::optional(blockAt(*column, *row)) : std::nullopt;
}

std::optional<QPoint> HeatMapView::gridPoint(QPoint position) const
{
    const QRect whole = area();
    if (m_map.levels.empty() || !whole.contains(position))
        return std::nullopt;
    const QPoint twiceCentre = 2 * (position - whole.topLeft()) + QPoint(1, 1);
    return QPoint(twiceCentre.x() * gridSize().width() / (2 * whole.width()),
                  twiceCentre.y() * gridSize().height() / (2 * whole.height()));
}

std::span<const LayerId> HeatMapView::layersAt(int gridRow) const
{
    const auto start = [this](int slot) {
        return m_map.layers.data() + firstIn(slot, gridSize().height(), m_map.layers.size());
    };
    return {start(gridRow), start(gridRow + 1)};
}

InferenceRange HeatMapView::inferencesBetween(int fromX, int toX) const
{
    const auto slotAt = [this](int x) {
        return gridPoint({std::clamp(x, area().left(), area().right()), area().top()})->x();
    };
    const auto start = [this](int slot) { return firstIn(slot, gridSize().width(), m_map.columnCount); };
    return m_map.inferencesIn(start(slotAt(std::min(fromX, toX))), start(slotAt(std::max(fromX, toX)) + 1));
}

std::optional<HeatCell> HeatMapView::cellAt(QPoint position) const
{
    const auto point = gridPoint(position);
    if (!point)
        return std::nullopt;
    return hottestCell(m_document.trace(), m_against->usual, inferencesBetween(position.x(), position.x()),
                       layersAt(point->y()));
}

void HeatMapView::renderImage()
{
    // A pixel's value is the level counted from `absent`, so that the hottest is the greatest.
    const QSize grid = gridSize();
    m_image = QImage(grid, QImage::Format_Indexed8);
    m_image.fill(0);
    QList<QRgb> colours{theme().surface.rgb()};
    for (int level = HeatMap::absent + 1; level <= std::numeric_limits<HeatMap::Level>::max(); ++level)
        colours << theme().change(level / fullLevel).rgb();
    m_image.setColorTable(colours);
    std::vector<std::size_t> xOf(m_map.columnCount);
    for (std::size_t column = 0; column < xOf.size(); ++column)
        xOf[column] = column * grid.width() / xOf.size();
    for (std::size_t row = 0; row < m_map.layers.size(); ++row) {
        uchar *line = m_image.scanLine(static_cast<int>(row * grid.height() / m_map.layers.size()));
        for (std::size_t column = 0; column < xOf.size(); ++column)
            line[xOf[column]] =
                std::max(line[xOf[column]], static_cast<uchar>(m_map.at(row, column) - HeatMap::absent));
    }
    m_image.convertTo(QImage::Format_RGB32);
}

void HeatMapView::paintLabels(QPainter &painter) const
{
    const Graph &graph = *m_document.trace()[m_map.network].graph;
    const double lineHeight = painter.fontMetrics().height() - 1;
    const auto label = [&](std::size_t row, const QColor &ink, const QColor &ground) {
        const QRectF box(6, blockAt(0, row).center().y() - lineHeight / 2, area().left() - 12, lineHeight);
        painter.fillRect(box.adjusted(-6, 0, 5, 0), ground);
        painter.setPen(ink);
        painter.drawText(box, Qt::AlignRight | Qt::AlignVCenter | Qt::TextDontClip,
                         painter.fontMetrics().elidedText(plain(labelOf(graph, m_map.layers[row])), Qt::ElideMiddle,
                                                          static_cast<int>(box.width())));
    };
    const auto &hovered = m_selection.hoveredLayer();
    const auto hoveredRow =
        rowOf(hovered && hovered->network == m_map.network ? std::optional(hovered->layer) : std::nullopt);
    const auto selectedRow = rowOf(m_selection->layer);
    // Lines are set tight only if that names every row.
    const double pitch = area().height() / static_cast<double>(m_map.layers.size());
    const auto step = pitch >= lineHeight - 3 ? 1 : static_cast<std::size_t>(std::ceil(lineHeight / pitch));
    for (std::size_t row = step / 2; row < m_map.layers.size(); row += step) {
        const auto isNear = [&](std::optional<std::size_t> other) {
            return other && row + step > *other && *other + step > row;
        };
        if (!isNear(hoveredRow) && !isNear(selectedRow))
            label(row, theme().mutedText, Qt::transparent);
    }
    if (selectedRow)
        label(*selectedRow, theme().text, theme().selection);
    if (hoveredRow && hoveredRow != selectedRow)
        label(*hoveredRow, theme().text, theme().window);
}

void HeatMapView::paintFooter(QPainter &painter) const
{
    const QRect footer(area().left(), gapsRow().bottom() + 3, area().width(), painter.fontMetrics().height());
    painter.setPen(theme().mutedText);
    painter.drawText(footer, Qt::AlignLeft, inferenceTitle(toId<InferenceId>(m_map.firstInference)));
    painter.drawText(footer, Qt::AlignRight, QString::number(m_map.firstInference + m_map.inferenceCount - 1));
    if (footer.width() < 480)
        return;
    constexpr int halfWidth = 50;
    const int middle = footer.center().x();
    for (int x = -halfWidth; x < halfWidth; ++x)
        painter.fillRect(middle + x, footer.center().y() - 3, 1, 8, theme().change(static_cast<double>(x) / halfWidth));
    painter.drawText(footer.adjusted(0, 0, middle - halfWidth - 6 - footer.right(), 0), Qt::AlignRight,
                     tr("¼ of its median"));
    painter.drawText(footer.adjusted(middle + halfWidth + 6 - footer.left(), 0, 0, 0), Qt::AlignLeft, tr("4× or more"));
}

void HeatMapView::paintEvent(QPaintEvent *)
{
    QPainter painter(this);
    painter.fillRect(rect(), theme().surface);
    if (m_map.levels.empty())
        return;
    if (m_image.size() != gridSize())
        renderImage();
    const QRectF whole = area();
    painter.drawImage(whole, m_image);
    painter.setFont(smallFont());
    paintLabels(painter);
    paintGaps(painter);
    paintFooter(painter);

    if (m_draggedToX) {
        const QRectF band(QPointF(m_pressed->x(), whole.top()), QPointF(*m_draggedToX, whole.bottom()));
        painter.fillRect(band.normalized() & whole, withAlpha(theme().accent, 0.25));
    }
    // The outlines lie outside their cells, which may be one pixel wide.
    painter.setPen(theme().accent);
    const Selection &selection = *m_selection;
    if (const auto row = rowOf(selection.layer))
        painter.drawRect(
            QRectF(whole.left() - 1, blockAt(0, *row).top() - 1, whole.width() + 1, blockAt(0, *row).height() + 1));
    if (const auto column = selection.inference ? m_map.columnOf(*selection.inference) : std::nullopt)
        painter.drawRect(QRectF(blockAt(*column, 0).left() - 1, whole.top() - 1, blockAt(*column, 0).width() + 1,
                                whole.height() + 1));
}

bool HeatMapView::event(QEvent *event)
{
    if (event->type() == QEvent::PaletteChange || event->type() == QEvent::StyleChange)
        m_image = {};
    if (event->type() != QEvent::ToolTip)
        return QWidget::event(event);
    const auto *help = static_cast<QHelpEvent *>(event);
    QString text;
    if (const auto cell = cellAt(help->pos())) {
        text = tooltip(plain(labelOf(*m_document.trace()[m_map.network].graph, cell->layer)),
                       {inferenceTitle(cell->inference) + ": " + durationText(cell->time),
                        tr("%1 its median of %2")
                            .arg(plain(formatRatio(ratioOf(cell->time, cell->median))), durationText(cell->median))});
    } else if (const auto gaps = gapsAt(help->pos())) {
        text = tooltip(tr("Gaps between layers"), {inferenceTitle(gaps->first) + ": " + durationText(gaps->second),
                                                   tr("The median is %1").arg(durationText(m_against->usual.gap))});
    }
    QToolTip::showText(help->globalPos(), text, this);
    return true;
}

void HeatMapView::mousePressEvent(QMouseEvent *event)
{
    if (event->button() == Qt::LeftButton && (gridPoint(event->pos()) || gapsRow().contains(event->pos())))
        m_pressed = event->pos();
    else
        chooseAt(event->pos());
}

void HeatMapView::chooseAt(QPoint position)
{
    if (const auto cell = cellAt(position)) {
        m_selection.selectInference(cell->inference);
        m_selection.selectLayer(cell->layer);
    } else if (const auto gaps = gapsAt(position)) {
        m_selection.selectInference(gaps->first);
    }
}

void HeatMapView::mouseReleaseEvent(QMouseEvent *)
{
    const std::optional<QPoint> pressed = std::exchange(m_pressed, std::nullopt);
    const std::optional<int> draggedTo = std::exchange(m_draggedToX, std::nullopt);
    update();
    if (!pressed || m_map.levels.empty())
        return;
    if (draggedTo)
        m_selection.selectRange(inferencesBetween(pressed->x(), *draggedTo));
    else
        chooseAt(*pressed);
}

void HeatMapView::mouseMoveEvent(QMouseEvent *event)
{
    const int x = event->pos().x();
    if (m_pressed && (m_draggedToX || std::abs(x - m_pressed->x()) >= QApplication::startDragDistance())) {
        m_draggedToX = x;
        update();
    }
    const auto point = gridPoint(event->pos());
    m_selection.hoverLayer(point ? std::optional(LayerRef{m_map.network, layersAt(point->y()).front()}) : std::nullopt);
}

void HeatMapView::leaveEvent(QEvent *)
{
    m_selection.hoverLayer(std::nullopt);
}

void HeatMapView::keyPressEvent(QKeyEvent *event)
{
    const auto stepped = [](std::optional<std::size_t> from, bool isForward, std::size_t first, std::size_t count) {
        return !from
                   ? first
                   : std::clamp(isForward ? *from + 1 : std::max<std::size_t>(*from, 1) - 1, first, first + count - 1);
    };
    const int key = m_map.levels.empty() ? 0 : event->key();
    const Selection &selection = *m_selection;
    if (key == Qt::Key_Up || key == Qt::Key_Down) {
        m_selection.selectLayer(
            m_map.layers[stepped(rowOf(selection.layer), key == Qt::Key_Down, 0, m_map.layers.size())]);
    } else if (key == Qt::Key_Left || key == Qt::Key_Right) {
        const auto from = selection.inference ? std::optional<std::size_t>(raw(*selection.inference)) : std::nullopt;
        m_selection.selectInference(
            toId<InferenceId>(stepped(from, key == Qt::Key_Right, m_map.firstInference, m_map.inferenceCount)));
    } else {
        QWidget::keyPressEvent(event);
    }
}

} // namespace layerline
