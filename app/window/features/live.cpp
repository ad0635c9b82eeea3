#include "app/window/feature.h"

#include "app/live/capture.h"
#include "app/window/features/live_recording.h"
#include "views/kit/strings.h"
#include "views/kit/theme.h"
#include "views/live/dialogs.h"
#include "views/live/link_state.h"
#include "views/live/waiting_page.h"

#include <QAction>
#include <QSettings>
#include <QThreadPool>
#include <QTimer>

namespace layerline {
namespace {

using namespace std::chrono_literals;
using live::Phase;
using relay::Clock;

constexpr const char *targetsKey = "live/targets";
constexpr const char *memoryKey = "live/memoryMiB";
constexpr const char *periodKey = "live/counterPeriodMs";
constexpr qsizetype mostRecentTargets = 10;

LinkState::Phase shownPhase(Phase phase)
{
    switch (phase) {
    case Phase::Connecting:
        return LinkState::Phase::Connecting;
    case Phase::Connected:
        return LinkState::Phase::Connected;
    case Phase::Reconnecting:
        return LinkState::Phase::Reconnecting;
    case Phase::Ended:
        break;
    }
    return LinkState::Phase::Ended;
}

relay::CounterSelection selectionOf(const CounterChoice &choice)
{
    return {static_cast<std::uint32_t>(std::chrono::microseconds(choice.period).count()), choice.uids};
}

class LiveFeature : public Feature
{
public:
    explicit LiveFeature(Shell &shell) : m_shell(shell), m_session(shell.session()), m_recording(shell)
    {
        addCommands();
        shell.addToStatusBar(m_statusLine);
        m_poll.setInterval(10ms);
        connect(&m_poll, &QTimer::timeout, this, &LiveFeature::poll);
        connect(&m_session.document, &OpenDocument::liveStateChanged, this, &LiveFeature::updateCommands);
        updateCommands();
    }

    void start(const WindowOptions &options) override
    {
        if (options.connect)
            connectTo(*options.connect);
        if (m_shell.isInteractive())
            m_recording.offerLeftovers();
    }

    void fileLoaded() override { updateCommands(); }

    bool mayCloseCapture() override
    {
        return m_recording.mayDiscard([this] { finishCapture(); });
    }

    void captureClosing() override
    {
        m_poll.stop();
        m_recording.discard();
        if (m_link) {
            // Ending it waits for ssh, or for a name server.
            m_link->capture->abort();
            QThreadPool::globalInstance()->start([capture = std::move(m_link->capture)]() mutable { capture.reset(); });
            m_link.reset();
        }
        updateCommands();
    }

    bool isBusy() const override { return !m_shell.isInteractive() && m_poll.isActive(); }

private:
    struct Link {
        live::Target target;
        std::uint64_t memoryLimit = 0;
        CounterChoice counters;
        std::shared_ptr<live::Capture> capture;
        live::CaptureStatus status;
        bool isShowingViews = false;
        bool isStopping = false;
        Clock::time_point lastProgress = Clock::now(); // The link, the first process, or the first inference came.
        Clock::time_point statusDue;
        std::map<QString, QString> banners;
    };

    void addCommands()
    {
        const auto add = [&](MenuName menu, const QString &text, const char *keys, const char *iconName,
                             std::function<void()> run) {
            QAction *action = m_shell.addCommand(menu, text, QKeySequence(keys), std::move(run));
            if (iconName)
                action->setIcon(icon(iconName));
            return action;
        };
        m_connect = add(MenuName::Device, tr("&Connect…"), "Ctrl+K", "connect", [this] { askForTarget(); });
        m_disconnect = add(MenuName::Device, tr("&Disconnect"), "Ctrl+Shift+K", "stop", [this] { disconnectLink(); });
        m_pause = add(MenuName::Device, tr("&Pause the view"), "P", "pause",
                      [this] { m_session.setPaused(!m_session.document.isPaused()); });
        m_counters = add(MenuName::Device, tr("C&ounters…"), "", nullptr, [this] { askForCounters(); });
        m_save = add(MenuName::File, tr("&Save the recording…"), "Ctrl+S", "record", [this] {
            m_recording.save();
            if (m_link)
                showStatus();
        });
        m_retry = new QAction(this);
        connect(m_retry, &QAction::triggered, this, [this] { connectTo(m_link->target.text()); });

        m_shell.addToStartPage(m_connect);
        m_shell.addToToolBar(m_connect);
        addTool(*m_disconnect, tr("Disconnect"), tr("Disconnect (Ctrl+Shift+K). The application runs on."));
        addTool(*m_save, tr("Save"), tr("Save all that has arrived (Ctrl+S)"));
        m_pauseTool = addTool(*m_pause, tr("Pause"), tr("Freeze the view (P). Recording goes on."));
        m_follow = new QAction(icon("follow"), {}, this);
        connect(m_follow, &QAction::triggered, this,
                [this] { m_session.document.isFollowing() ? m_session.document.takeOver() : m_session.follow(); });
        m_followTool = addTool(*m_follow, tr("Follow"), tr("Follow the newest data (End)"));
        for (QAction *toggle : {m_pause, m_pauseTool, m_followTool})
            toggle->setCheckable(true);
    }

    // A menu keeps a command that cannot be used, and the tool bar does not.
    QAction *addTool(QAction &command, const QString &text, const QString &tip)
    {
        auto *tool = new QAction(command.icon(), text, this);
        tool->setToolTip(tip);
        connect(tool, &QAction::triggered, &command, &QAction::trigger);
        connect(&command, &QAction::enabledChanged, tool, &QAction::setVisible);
        m_shell.addToToolBar(tool);
        return tool;
    }

    void updateCommands()
    {
        const bool hasData = m_link && m_link->isShowingViews;
        const bool isRunning = m_link && m_link->status.phase != Phase::Ended;
        m_disconnect->setEnabled(m_link && (isRunning || !hasData));
        m_counters->setEnabled(isRunning);
        m_pause->setEnabled(isRunning && hasData);
        m_follow->setEnabled(isRunning && hasData);
        m_save->setEnabled(m_recording.file() && (hasData || !m_link));
        m_pause->setChecked(m_session.document.isPaused());
        m_pauseTool->setChecked(m_session.document.isPaused());
        m_followTool->setChecked(m_session.document.isFollowing());
        m_statusLine->setVisible(m_link.has_value());
    }

    int memoryMebibytes() const
    {
        return std::max(1, m_shell.settings().value(memoryKey, int{live::defaultMemoryLimit >> 20}).toInt());
    }

    void askForTarget()
    {
        auto *dialog = new ConnectDialog(&m_shell.widget(), m_shell.settings().value(targetsKey).toStringList(),
                                         memoryMebibytes(), [](const QString &text) {
                                             const auto target = live::Target::parse(text.toStdString());
                                             return target ? QString() : plain(target.error().message);
                                         });
        connect(dialog, &QDialog::accepted, this, [this, dialog] {
            m_shell.settings().setValue(memoryKey, dialog->memoryMebibytes());
            connectTo(dialog->target().toStdString());
        });
        dialog->open();
    }

    void askForCounters()
    {
        auto *dialog = new CountersDialog(&m_shell.widget(), m_session.document.trace().counters, m_link->counters,
                                          live::shortestCounterPeriod, live::longestCounterPeriod);
        connect(dialog, &QDialog::accepted, this, [this, dialog] {
            const CounterChoice choice = dialog->choice();
            m_shell.settings().setValue(periodKey, static_cast<int>(choice.period.count()));
            if (m_link) {
                m_link->counters = choice;
                m_link->capture->selectCounters(selectionOf(choice));
            }
        });
        dialog->open();
    }

    void connectTo(const std::string &text)
    {
        const Result<live::Target> target = live::Target::parse(text);
        if (!target) {
            m_shell.fail(target.error());
            return;
        }
        if (!m_shell.beginLive(plain(target->text())))
            return;
        if (const Status status = m_recording.begin(); !status) {
            m_shell.closeCapture();
            m_shell.fail(status.error());
            return;
        }
        QStringList recent = m_shell.settings().value(targetsKey).toStringList();
        recent.prepend(QString::fromStdString(target->text()));
        recent.removeDuplicates();
        m_shell.settings().setValue(targetsKey, recent.mid(0, mostRecentTargets));

        const std::chrono::milliseconds period(m_shell.settings().value(periodKey).toInt());
        m_link = Link{.target = *target,
                      .memoryLimit = static_cast<std::uint64_t>(memoryMebibytes()) << 20,
                      .counters = {std::clamp(period, live::shortestCounterPeriod, live::longestCounterPeriod)}};
        m_link->capture = std::make_shared<live::Capture>(
            live::CaptureOptions{
                .channel = {.target = *target,
                            .asksOn = m_shell.isInteractive() ? live::AskOn::Dialog : live::AskOn::Nothing},
                .counters = selectionOf(m_link->counters),
                .memoryLimit = m_link->memoryLimit},
            m_recording.file());
        if (!m_waitingPage)
            m_waitingPage = new WaitingPage(*m_retry, *m_connect, *m_disconnect);
        m_shell.showPage(m_waitingPage);
        m_waitingPage->setFocus();
        m_poll.start();
        poll();
    }

    // The second time, without waiting for what the relay still holds.
    void disconnectLink()
    {
        if (!m_link->isShowingViews)
            m_shell.closeCapture();
        else if (std::exchange(m_link->isStopping, true))
            m_link->capture->abort();
        else
            m_link->capture->stop();
    }

    void finishCapture()
    {
        if (!m_link)
            return;
        waitForWork(m_shell.widget(), tr("Fetching the last data…"), [capture = m_link->capture] {
            capture->stop();
            for (const auto patienceEnd = Clock::now() + 10s; capture->status().phase != Phase::Ended;) {
                std::this_thread::sleep_for(5ms);
                if (Clock::now() > patienceEnd)
                    capture->abort();
            }
        });
    }

    void poll()
    {
        Link &link = *m_link;
        // The status first: once it says Ended, the last snapshot is there.
        const live::CaptureStatus before = std::exchange(link.status, link.capture->status());
        const live::CaptureStatus &status = link.status;
        const auto progress = [](const live::CaptureStatus &of) {
            return std::tuple(of.phase == Phase::Connecting, of.totals.processes > 0, of.inferences > 0);
        };
        if (progress(status) != progress(before))
            link.lastProgress = Clock::now();
        if (status.phase == Phase::Ended)
            m_session.setPaused(false);
        if (const TracePtr snapshot = link.capture->takeSnapshot(); snapshot && !snapshot->processes.empty()) {
            if (!std::exchange(link.isShowingViews, true))
                m_shell.showPage(nullptr);
            m_session.setSnapshot(snapshot);
        }
        const bool isLast = status.phase == Phase::Ended || (!m_shell.isInteractive() && isReadyForScreenshot());
        if (isLast || status.phase != before.phase || progress(status) != progress(before) ||
            Clock::now() >= link.statusDue) {
            link.statusDue = Clock::now() + 250ms;
            showStatus();
            showNews();
        }
        updateCommands();
        if (isLast)
            m_poll.stop();
        if (status.phase == Phase::Ended && status.failure && !m_shell.isInteractive())
            m_shell.fail(*status.failure);
    }

    // Once the rate is known, or when nothing seems to be coming.
    bool isReadyForScreenshot() const
    {
        const live::CaptureStatus &status = m_link->status;
        const auto patience = status.inferences > 0 ? 2s : status.totals.processes > 0 ? 20s : 5s;
        return status.phase != Phase::Connecting && Clock::now() - m_link->lastProgress > patience;
    }

    void showStatus()
    {
        const live::CaptureStatus &status = m_link->status;
        const std::string target = m_link->target.text();
        const LinkState state{
            .phase = shownPhase(status.phase),
            .target = plain(target),
            .failure = status.failure ? plain(status.failure->message.substr(target.size() + 1)).trimmed() : QString(),
            .processes = status.totals.processes,
            .runningProcesses = status.totals.runningProcesses,
            .inferencesPerSecond = status.inferencesPerSecond,
            .bytesPerSecond = status.bytesPerSecond,
            .hasLostData = status.hasLostData,
            .droppedInferences = status.totals.droppedInferences,
            .evictedInferences = status.evictedInferences,
            .memoryLimit = m_link->memoryLimit,
            .recordedBytes = m_recording.file()->size(),
            .hasUnsavedData = m_recording.file()->hasUnsavedData(),
        };
        m_statusLine->setState(state);
        m_waitingPage->setState(state);
    }

    void showNews()
    {
        const live::CaptureStatus &status = m_link->status;
        // Only what has changed, so that a banner that was dismissed stays away.
        const auto show = [&](const QString &key, const QString &text) {
            if (std::exchange(m_link->banners[key], text) != text)
                m_shell.showBanner(key, text);
        };
        const bool isDown = m_link->isShowingViews && status.phase == Phase::Reconnecting && status.failure;
        show("link", isDown ? tr("%1 Trying again.").arg(plain(status.failure->message)) : "");
        show("relay", plain(status.totals.notice));
        const std::optional<Refusal> failure = m_recording.file()->failure();
        show("recording", failure ? tr("Recording has stopped, and only the view goes on. %1 What was recorded until "
                                       "then can be saved.")
                                        .arg(plain(failure->message))
                                  : "");
        const bool isSilent = status.totals.runningProcesses > 0 && m_session.document.trace().networks.empty() &&
                              !m_session.document.isPaused() && Clock::now() - m_link->lastProgress > 3s;
        show("no network", isSilent ? tr("The application is connected, but has not reported a network. If it has "
                                         "loaded one, set m_TimelineEnabled and start it again.")
                                    : "");
    }

    Shell &m_shell;
    Session &m_session;
    LiveRecording m_recording;
    std::optional<Link> m_link;
    QTimer m_poll;
    LinkStatus *m_statusLine = new LinkStatus;
    WaitingPage *m_waitingPage = nullptr;
    QAction *m_connect = nullptr;
    QAction *m_disconnect = nullptr;
    QAction *m_retry = nullptr;
    QAction *m_pause = nullptr;
    QAction *m_pauseTool = nullptr;
    QAction *m_follow = nullptr;
    QAction *m_followTool = nullptr;
    QAction *m_counters = nullptr;
    QAction *m_save = nullptr;
};

} // namespace

std::unique_ptr<Feature> makeLiveFeature(Shell &shell)
{
    return std::make_unique<LiveFeature>(shell);
}

} // namespace layerline
