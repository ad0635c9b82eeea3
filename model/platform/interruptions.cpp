#include "model/platform/interruptions.h"

#include <atomic>
#include <chrono>
#include <csignal>

namespace layerline {
namespace {

using Clock = std::chrono::steady_clock;

std::atomic<int> count = 0;
std::atomic<Clock::time_point> latest;

void note(int)
{
    const Clock::time_point now = Clock::now();
    if (now - latest.load() > std::chrono::milliseconds(200)) {
        latest = now;
        ++count;
    }
}

} // namespace

void countAsInterruption(int signal)
{
    struct sigaction action{};
    action.sa_handler = note;
    action.sa_flags = SA_RESTART;
    sigfillset(&action.sa_mask);
    ::sigaction(signal, &action, nullptr);
}

// Handlers, unlike ignored signals, are not passed on to the recorded command.
void surviveSignals()
{
    countAsInterruption(SIGINT);
    countAsInterruption(SIGTERM);
    if (struct sigaction before{}; ::sigaction(SIGHUP, nullptr, &before) == 0 && before.sa_handler != SIG_IGN)
        countAsInterruption(SIGHUP); // Not under nohup.
    // A file size limit is then a failed write, like a full disk, and a closed pipe costs only the messages.
    for (const int signal : {SIGXFSZ, SIGPIPE})
        std::signal(signal, [](int) {});
}

int interruptionCount()
{
    return count;
}

} // namespace layerline
