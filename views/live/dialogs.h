#pragma once

// What the user is asked about a live connection.

#include "model/trace/counters.h"

#include <QDialog>

#include <chrono>
#include <functional>
#include <set>
#include <span>

class QCheckBox;
class QComboBox;
class QListWidget;
class QSpinBox;

namespace layerline {

class ConnectDialog : public QDialog
{
public:
    // Returns why a target will not do, or nothing.
    using TargetCheck = std::function<QString(const QString &target)>;

    ConnectDialog(QWidget *parent, const QStringList &recentTargets, int memoryMebibytes, TargetCheck check);

    QString target() const;
    int memoryMebibytes() const;

private:
    QComboBox *m_target;
    QSpinBox *m_memory;
};

struct CounterChoice {
    std::chrono::milliseconds period{};
    std::optional<std::set<std::uint16_t>> uids; // Without a list, all that each process has.
};

class CountersDialog : public QDialog
{
public:
    // Offers each uid that `counters` have, once.
    CountersDialog(QWidget *parent, std::span<const Counter> counters, const CounterChoice &choice,
                   std::chrono::milliseconds shortestPeriod, std::chrono::milliseconds longestPeriod);

    CounterChoice choice() const;

private:
    QCheckBox *m_all;
    QListWidget *m_list;
    QSpinBox *m_period;
};

} // namespace layerline
