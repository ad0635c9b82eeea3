#include "views/live/link_state.h"

#include "views/kit/panel.h"
#include "views/kit/strings.h"
#include "views/kit/theme.h"

#include <QBoxLayout>
#include <QEvent>
#include <QLabel>

namespace layerline {
namespace {

using Phase = LinkState::Phase;

void setText(QLabel &label, const QString &text, const QColor &colour)
{
    label.setText(text);
    label.setVisible(!text.isEmpty());
    if (const QString style = "QLabel { color: " + colour.name() + " }"; label.styleSheet() != style)
        label.setStyleSheet(style);
}

QString activityText(const LinkState &state)
{
    const auto processes = [](std::size_t count) {
        return count == 1 ? QWidget::tr("1 process") : QWidget::tr("%1 processes").arg(countText(count));
    };
    if (state.processes == 0)
        return {};
    if (state.phase == Phase::Ended)
        return processes(state.processes);
    if (state.runningProcesses == 0)
        return QWidget::tr("%1 exited").arg(processes(state.processes));
    const std::size_t exited = state.processes - state.runningProcesses;
    const double rate = state.inferencesPerSecond;
    return QWidget::tr("%1%2  ·  %3 inferences/s  ·  %4/s")
        .arg(processes(state.runningProcesses), exited > 0 ? QWidget::tr(" (%1 exited)").arg(countText(exited)) : "",
             rate < 100 ? QString::number(rate, 'f', 1) : countText(std::llround(rate)),
             quantityText(std::round(state.bytesPerSecond), "B"));
}

} // namespace

LinkStatus::LinkStatus()
    : m_phase(makeLabel({}, "heading")), m_activity(makeLabel()), m_loss(makeLabel()), m_recording(makeLabel())
{
    auto *row = new QHBoxLayout(this);
    row->setContentsMargins(8, 0, 8, 0);
    row->setSpacing(16);
    for (QLabel *label : {m_activity, m_loss, m_recording, m_phase})
        row->addWidget(label);
    // It is cut off in a narrow window, which it must not widen.
    setMinimumWidth(1);
    setAccessibleName(tr("Live connection"));
}

void LinkStatus::changeEvent(QEvent *event)
{
    if (event->type() == QEvent::PaletteChange || event->type() == QEvent::StyleChange)
        setState(m_state);
}

void LinkStatus::setState(const LinkState &state)
{
    m_state = state;
    const Theme &colours = theme();
    switch (state.phase) {
    case Phase::Connecting:
        setText(*m_phase, tr("○ Connecting"), colours.mutedText);
        break;
    case Phase::Connected:
        setText(*m_phase, tr("● Live"), colours.accent);
        break;
    case Phase::Reconnecting:
        setText(*m_phase, tr("○ Reconnecting"), colours.warning);
        break;
    case Phase::Ended:
        setText(*m_phase, tr("○ Disconnected"), colours.mutedText);
        break;
    }
    setText(*m_activity, activityText(state), colours.text);
    const QString loss = state.droppedInferences > 0
                             ? tr("%1 lost").arg(countText(state.droppedInferences, "inference"))
                         : state.hasLostData ? tr("Data lost")
                                             : tr("Nothing lost");
    const bool hasData = state.processes > 0;
    setText(*m_loss, hasData ? loss : "", state.hasLostData ? colours.warning : colours.mutedText);
    const QString recording = state.hasUnsavedData ? tr("%1 recorded, not saved") : tr("%1 saved");
    setText(*m_recording, hasData ? recording.arg(quantityText(static_cast<double>(state.recordedBytes), "B")) : "",
            colours.mutedText);

    QStringList lines{tr("The view keeps up to %1 MiB.").arg(countText(state.memoryLimit >> 20))};
    if (state.evictedInferences > 0)
        lines << tr("Only in the recording: the oldest %1.").arg(countText(state.evictedInferences, "inference"));
    if (state.hasLostData)
        lines << tr("The Problems tab says what was lost, and why.");
    setToolTip(tooltip(state.target, lines));
}

} // namespace layerline
