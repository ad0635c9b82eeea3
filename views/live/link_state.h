#pragma once

// The state of a live connection, and its line in the status bar.

#include <QWidget>

#include <optional>

class QLabel;

namespace layerline {

struct LinkState {
    enum class Phase : std::uint8_t { Connecting, Connected, Reconnecting, Ended };

    Phase phase = Phase::Connecting;
    QString target;
    QString failure; // Why the link is down, or never came up.
    std::size_t processes = 0;
    std::size_t runningProcesses = 0;
    double inferencesPerSecond = 0;
    double bytesPerSecond = 0;
    bool hasLostData = false;
    std::uint64_t droppedInferences = 0; // By the relay.
    std::uint64_t evictedInferences = 0; // From the view.
    std::uint64_t memoryLimit = 0;
    std::uint64_t recordedBytes = 0;
    bool hasUnsavedData = false;
};

// One line for the status bar.
class LinkStatus : public QWidget
{
public:
    LinkStatus();

    void setState(const LinkState &state);

protected:
    void changeEvent(QEvent *event) override;

private:
    LinkState m_state;
    QLabel *m_phase;
    QLabel *m_activity;
    QLabel *m_loss;
    QLabel *m_recording;
};

} // namespace layerline
