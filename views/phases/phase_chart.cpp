#include "views/phases/phase_chart.h"

#include "views/kit/theme.h"

#include <QMouseEvent>
#include <QPainter>

#include <cmath>

namespace layerline {
namespace {

using nnapi::Measure;
using nnapi::Phase;
using nnapi::StackLayer;

constexpr double margin = 10;
constexpr double swatch = 9;

bool isWithinExecution(Phase phase)
{
    return phase == Phase::Compute || isExecutionSubphase(phase);
}

} // namespace

PhaseChart::PhaseChart()
{
    setAccessibleName(tr("Chart of time by layer and phase"));
    setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Expanding);
}

void PhaseChart::setSheet(const PhaseSheet &sheet, bool stacksPhases)
{
    m_keys.clear();
    m_bars.clear();
    if (stacksPhases)
        stackPhases(sheet);
    else
        stackLayers(sheet);
    QStringList spoken;
    for (const Bar &bar : m_bars)
        spoken << bar.title + " " + durationText(bar.time);
    setAccessibleDescription(spoken.join(", "));
    arrange();
}

void PhaseChart::setSelectedCells(std::vector<PhaseCell> cells)
{
    m_selected = std::move(cells);
    update();
}

// Always of self times: a layer's total holds those of the layers that it calls, so totals do not stack.
void PhaseChart::stackLayers(const PhaseSheet &sheet)
{
    for (const StackLayer layer : nnapi::tableLayers)
        m_keys.push_back({rowTitle(layer), Phases::colourOf(layer)});
    for (const Phase phase : sheet.phases()) {
        if (phase == Phase::Overall || (isWithinExecution(phase) && !sheet.isExecutionOnly))
            continue;
        std::vector<Segment> segments;
        segments.reserve(nnapi::tableLayers.size());
        for (const StackLayer layer : nnapi::tableLayers) {
            const PhaseCell cell{layer, phase};
            segments.push_back({cell, sheet.at(cell, Measure::Self).value_or(0), Phases::colourOf(layer)});
        }
        addBar(plain(titleOf(phase)), std::move(segments));
    }
}

void PhaseChart::stackPhases(const PhaseSheet &sheet)
{
    std::vector<Phase> phases(sheet.phases().begin(), sheet.phases().end());
    std::erase_if(phases, [](Phase phase) { return phase == Phase::Execution || phase == Phase::Overall; });
    for (const Phase phase : phases)
        m_keys.push_back({plain(titleOf(phase)), Phases::colourOf(phase)});
    for (const StackLayer layer : nnapi::tableLayers) {
        const auto timeIn = [&](Phase phase) { return sheet.at({layer, phase}, sheet.measure); };
        std::vector<Segment> segments;
        for (const Phase phase : phases) {
            Segment segment{{layer, phase}, timeIn(phase).value_or(0), Phases::colourOf(phase)};
            // A layer that marks no I/O or results has no Compute, but its execution must not go missing.
            if (phase == Phase::Compute && !timeIn(phase)) {
                segment.cell.phase = Phase::Execution;
                segment.time = timeIn(Phase::Execution).value_or(0) - timeIn(Phase::InputsAndOutputs).value_or(0) -
                               timeIn(Phase::Results).value_or(0);
            }
            segments.push_back(segment);
        }
        addBar(rowTitle(layer), std::move(segments));
    }
}

void PhaseChart::addBar(const QString &title, std::vector<Segment> segments)
{
    std::erase_if(segments, [](const Segment &segment) { return segment.time <= 0; });
    Bar &bar = m_bars.emplace_back(Bar{.title = title, .segments = std::move(segments)});
    for (const Segment &segment : bar.segments)
        bar.time += segment.time;
}

void PhaseChart::arrange()
{
    const QFontMetricsF metrics(smallFont());
    QPointF next(margin, 3);
    for (Key &key : m_keys) {
        const double keyWidth = swatch + 4 + metrics.horizontalAdvance(key.title);
        if (next.x() + keyWidth > width() - 4 && next.x() > margin)
            next = {margin, next.y() + metrics.height()};
        key.rect = {next, QSizeF(keyWidth, metrics.height())};
        next.rx() += keyWidth + margin;
    }

    double left = 0;
    double longest = 1;
    for (const Bar &bar : m_bars) {
        left = std::max(left, margin + metrics.horizontalAdvance(bar.title) + 8);
        longest = std::max(longest, bar.time);
    }
    const double scale = std::max(1.0, width() - left - metrics.horizontalAdvance("000.0 ms") - margin) / longest;
    double top = next.y() + metrics.height() + 3;
    const double step =
        std::floor(std::clamp((height() - top - 3) / static_cast<double>(std::max<std::size_t>(m_bars.size(), 1)),
                              std::min(metrics.ascent() + 1, 34.0), 34.0));
    const double gap = std::round(step / 7);
    for (Bar &bar : m_bars) {
        double x = left;
        for (Segment &segment : bar.segments) {
            segment.rect = {x, top + gap, std::max(1.0, std::round(segment.time * scale)), step - 2 * gap};
            x = segment.rect.right();
        }
        bar.band = {QPointF(margin, top), QPointF(x, top + step)};
        top += step;
    }
    update();
}

void PhaseChart::paintEvent(QPaintEvent *)
{
    QPainter painter(this);
    painter.fillRect(rect(), theme().surface);
    painter.setFont(smallFont());
    constexpr int oneLine = Qt::AlignVCenter | Qt::TextDontClip;
    painter.setPen(theme().mutedText);
    for (const Key &key : m_keys) {
        painter.fillRect(QRectF(key.rect.left(), key.rect.center().y() - swatch / 2, swatch, swatch), key.colour);
        painter.drawText(key.rect.adjusted(swatch + 4, 0, 0, 0), oneLine, key.title);
    }
    for (const Bar &bar : m_bars) {
        painter.setPen(theme().text);
        painter.drawText(bar.band, oneLine, bar.title);
        painter.setPen(theme().mutedText);
        painter.drawText(bar.band.translated(bar.band.width() + (bar.time > 0 ? 6 : 0), 0), oneLine,
                         bar.time > 0 ? durationText(bar.time) : "–");
        for (const Segment &segment : bar.segments) {
            painter.fillRect(segment.rect.adjusted(0, 0, segment.rect.width() > 3 ? -1 : 0, 0), segment.colour);
            const QString name = bar.title == rowTitle(segment.cell.layer) ? plain(titleOf(segment.cell.phase))
                                                                           : rowTitle(segment.cell.layer);
            for (const QString &label : {name + "  " + durationText(segment.time), name}) {
                if (painter.fontMetrics().horizontalAdvance(label) + 10 < segment.rect.width() &&
                    painter.fontMetrics().ascent() <= segment.rect.height()) {
                    painter.setPen(textOn(segment.colour));
                    painter.drawText(segment.rect.adjusted(5, 0, 0, 0), oneLine, label);
                    break;
                }
            }
            if (std::ranges::count(m_selected, segment.cell) > 0) {
                painter.setPen(QPen(theme().accent, 2, Qt::SolidLine, Qt::SquareCap, Qt::MiterJoin));
                painter.drawRect(segment.rect.adjusted(0, 0, -1, 0));
            }
        }
    }
}

const PhaseChart::Segment *PhaseChart::segmentAt(QPointF position) const
{
    for (const Bar &bar : m_bars) {
        for (const Segment &segment : bar.segments) {
            if (segment.rect.contains(position))
                return &segment;
        }
    }
    return nullptr;
}

void PhaseChart::mousePressEvent(QMouseEvent *event)
{
    if (const Segment *segment = segmentAt(event->position()); segment && event->button() == Qt::LeftButton)
        emit cellChosen(segment->cell);
}

bool PhaseChart::event(QEvent *event)
{
    if (event->type() == QEvent::ToolTip) {
        const Segment *segment = segmentAt(static_cast<QHelpEvent *>(event)->pos());
        setToolTip(segment ? tooltip(cellTitle(segment->cell), {durationText(segment->time)}) : QString());
    }
    return QWidget::event(event);
}

} // namespace layerline
