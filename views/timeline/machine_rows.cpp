#include "views/timeline/machine_rows.h"

#include "views/kit/strings.h"
#include "views/kit/theme.h"

#include <QPainter>

namespace layerline {
namespace {

// What holds from one change to the next.
struct Stretch {
    TimeRange time;
    QString label; // Empty if there is nothing to draw.
    QColor colour;
};

template <typename Row, typename Describe>
Stretch stretchOf(const ColumnView<Row> &rows, Nanoseconds time, Nanoseconds until, Describe describe)
{
    const std::size_t next = rows.partitionPoint([&](const Row &row) { return row.time <= time; });
    if (time >= until || rows.empty())
        return {{time, maxTime}};
    if (next == rows.firstRow())
        return {{time, rows[next].time}};
    Stretch stretch{{rows[next - 1].time, rows.hasRow(next) ? rows[next].time : until}};
    describe(stretch, next - 1);
    return stretch;
}

Stretch stretchAt(const Machine &machine, MachineRow row, Nanoseconds time)
{
    if (row.kind == MachineRow::Kind::Cpu) {
        const ColumnView<Occupant> &occupants = machine.cpus[row.id].occupants;
        return stretchOf(occupants, time, machine.until, [&](Stretch &stretch, std::size_t at) {
            const std::string name = machine.nameOf(occupants[at].thread);
            if (occupants[at].thread != Tid{0})
                std::tie(stretch.label, stretch.colour) =
                    std::pair(plain(name), blend(theme().categoryOf(name), theme().surface, 0.35));
        });
    }
    const ThreadHistory &thread = machine.threads.at(Tid{row.id});
    if (thread.changes.empty()) {
        return stretchOf(thread.waits, time, machine.until, [&](Stretch &stretch, std::size_t at) {
            const Nanoseconds waited =
                thread.waits.hasRow(at + 1) ? thread.waits[at + 1].waited - thread.waits[at].waited : 0;
            if (waited > stretch.time.duration() / 20)
                std::tie(stretch.label, stretch.colour) =
                    std::pair(QObject::tr("Had waited %1 for a CPU").arg(durationText(waited)), theme().heat(0.8));
        });
    }
    return stretchOf(thread.changes, time, machine.until, [&](Stretch &stretch, std::size_t at) {
        const StateChange &change = thread.changes[at];
        if (change.state == ThreadState::Running)
            std::tie(stretch.label, stretch.colour) =
                std::pair(QObject::tr("On CPU %1").arg(raw(change.cpu)), theme().change(-0.45));
        else if (change.state == ThreadState::Preempted)
            std::tie(stretch.label, stretch.colour) = std::pair(QObject::tr("Waiting for a CPU"), theme().heat(0.9));
        else if (change.state == ThreadState::Blocked)
            std::tie(stretch.label, stretch.colour) = std::pair(QObject::tr("Blocked"), theme().window);
    });
}

// Where a pixel holds many changes, it shows the shares of running and of waiting.
void paintShares(QPainter &painter, const QRectF &column, const ThreadHistory &thread, TimeRange time)
{
    const StateChange from = thread.at(time.begin);
    const StateChange to = thread.at(time.end);
    const auto heightOf = [&](Nanoseconds part) {
        return std::round(column.height() * static_cast<double>(part) /
                          static_cast<double>(std::max<Nanoseconds>(time.duration(), 1)));
    };
    painter.fillRect(column, theme().window);
    painter.fillRect(column.adjusted(0, column.height() - heightOf(to.ran - from.ran), 0, 0), theme().change(-0.45));
    painter.fillRect(QRectF(column.topLeft(), QSizeF(1, heightOf(to.waited - from.waited))), theme().heat(0.9));
}

} // namespace

void paintMachineRow(QPainter &painter, const QRect &band, const TimeScale &scale, const Machine &machine,
                     MachineRow row)
{
    const ThreadHistory *thread = row.kind == MachineRow::Kind::Thread ? &machine.threads.at(Tid{row.id}) : nullptr;
    const QRectF inner = band.adjusted(0, TimelineRows::padding, 0, -TimelineRows::padding - 1);
    for (double x = scale.left; x < scale.right();) {
        const Stretch stretch = stretchAt(machine, row, scale.toTime(x));
        const double end = std::min(std::floor(scale.toX(stretch.time.end)), scale.right());
        const QRectF box(x, inner.top(), std::max(end - x, 1.0), inner.height());
        if (end <= x && thread && !thread->changes.empty() && !stretch.label.isEmpty())
            paintShares(painter, box, *thread, {scale.toTime(x), std::min(scale.toTime(x + 1), machine.until)});
        else if (!stretch.label.isEmpty())
            painter.fillRect(box, stretch.colour);
        if (constexpr double narrowestLabelled = 40; box.width() > narrowestLabelled && !stretch.label.isEmpty()) {
            painter.setPen(stretch.colour == theme().window ? theme().mutedText : QColor(inkOn(stretch.colour.rgb())));
            painter.drawText(
                box.adjusted(4, 0, 0, 0), Qt::AlignVCenter,
                painter.fontMetrics().elidedText(stretch.label, Qt::ElideRight, static_cast<int>(box.width()) - 6));
        }
        x = box.right();
    }
}

QString machineTooltip(const Machine &machine, MachineRow row, Nanoseconds time)
{
    const Stretch stretch = stretchAt(machine, row, time);
    return stretch.label.isEmpty() ? QString() : tooltip(stretch.label, {durationText(stretch.time.duration())});
}

} // namespace layerline
