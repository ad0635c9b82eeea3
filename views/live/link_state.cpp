#include "views/live/link_state.h"

#include "views/kit/page.h"
#include "views/kit/strings.h"
#include "views/kit/theme.h"

#include <QAction>
#include <QBoxLayout>
#include <QEvent>
#include <QLabel>
#include <QPushButton>

namespace layerline {
namespace {

using Phase = LinkState::Phase;

QWidget *makeInstructions()
{
    auto *instructions = new QWidget;
    auto *layout = new QVBoxLayout(instructions);
    layout->setContentsMargins(0, 0, 0, 0);
    layout->setSpacing(9);
    layout->addWidget(makeLabel(QWidget::tr("1. Enable profiling in the application"), "heading"));
    layout->addWidget(makeParagraph("armnn::IRuntime::CreationOptions options;\n"
                                    "options.m_ProfilingOptions.m_EnableProfiling = true;\n"
                                    "options.m_ProfilingOptions.m_TimelineEnabled = true;",
                                    "code"));
    layout->addWidget(
        makeParagraph(QWidget::tr("Leave m_FileOnly false. For ExecuteNetwork, add these flags:"), "muted"));
    layout->addWidget(makeParagraph("--enable-external-profiling --timeline-profiling", "code"));
    layout->addSpacing(8);
    layout->addWidget(makeLabel(QWidget::tr("2. Start it after connecting"), "heading"));
    layout->addWidget(makeParagraph(QWidget::tr("Arm NN looks for a profiler once, when its runtime is created. An "
                                                "application that is already running must be started again."),
                                    "muted"));
    return instructions;
}

QPushButton *addButton(QBoxLayout &row, const QString &text, QAction &action)
{
    auto *button = new QPushButton(text);
    button->setObjectName(text);
    button->setAutoDefault(true);
    QObject::connect(button, &QPushButton::clicked, &action, &QAction::trigger);
    row.addWidget(button);
    return button;
}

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

WaitingPage::WaitingPage(QAction &retry, QAction &chooseTarget, QAction &cancel)
    : m_title(makeParagraph({}, nullptr)), m_error(makeParagraph({}, "error")), m_instructions(makeInstructions())
{
    QFont font = m_title->font();
    font.setPointSizeF(font.pointSizeF() * 1.6);
    font.setWeight(QFont::DemiBold);
    m_title->setFont(font);
    auto *buttons = new QHBoxLayout;
    m_retry = addButton(*buttons, tr("Try again"), retry);
    addButton(*buttons, tr("Choose another target…"), chooseTarget);
    addButton(*buttons, tr("Cancel"), cancel);
    buttons->addStretch();

    auto *column = new QWidget;
    auto *layout = new QVBoxLayout(column);
    layout->setSpacing(18);
    for (QWidget *part : std::initializer_list<QWidget *>{m_title, m_error, m_instructions})
        layout->addWidget(part);
    layout->addLayout(buttons);
    showCentred(*this, column);
    setAccessibleName(tr("Waiting for the application"));
}

void WaitingPage::setState(const LinkState &state)
{
    const bool hasFailed = state.phase == Phase::Ended;
    const QString title = hasFailed                         ? tr("Cannot connect to %1")
                          : state.phase == Phase::Connected ? tr("Connected to %1. Start the application now.")
                                                            : tr("Connecting to %1…");
    m_title->setText(title.arg(state.target));
    m_error->setText(state.failure);
    m_error->setVisible(!state.failure.isEmpty());
    m_instructions->setVisible(!hasFailed);
    if (m_retry->isHidden() == hasFailed) {
        m_retry->setVisible(hasFailed);
        (hasFailed ? static_cast<QWidget *>(m_retry) : this)->setFocus();
    }
}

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
