#include "app/link/interruptions.h"

#include <atomic>
#include <chrono>
#include <csignal>

namespace layerline::relay {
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

int interruptionCount()
{
    return count;
}

} // namespace layerline::relay
