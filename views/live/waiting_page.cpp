#include "views/live/waiting_page.h"

#include "views/kit/page.h"

#include <QAction>
#include <QBoxLayout>
#include <QPushButton>

namespace layerline {

namespace {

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
    const bool hasFailed = state.phase == LinkState::Phase::Ended;
    const QString title = hasFailed ? tr("Cannot connect to %1")
                          : state.phase == LinkState::Phase::Connected
                              ? tr("Connected to %1. Start the application now.")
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

} // namespace layerline
