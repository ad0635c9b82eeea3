#pragma once

#include "decoder/loader.h"

#include <fmt/format.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <fcntl.h>

namespace layerline::test {

struct Cost {
    double seconds = 1e9; // Of CPU.
    double mebibytes = 0;
};

// The least of some runs, each in a process of its own so that its peak memory is its own.
template <typename Work>
Cost measure(int runs, Work work)
{
    Cost cost;
    for (int round = 0; round < runs; ++round) {
        std::fflush(stdout);
        const pid_t child = fork();
        if (child == 0)
            _exit(work() ? 0 : 1);
        int status = 0;
        rusage usage{};
        if (wait4(child, &status, 0, &usage) < 0 || status != 0)
            throw std::runtime_error("The file was not read whole.");
        const auto seconds = [](timeval time) { return double(time.tv_sec) + double(time.tv_usec) / 1e6; };
        cost = {std::min(cost.seconds, seconds(usage.ru_utime) + seconds(usage.ru_stime)),
                double(usage.ru_maxrss) / 1024};
    }
    return cost;
}

struct ProgramCost : Cost {
    double wallSeconds = 1e9;

    // Keeps the best of each.
    void run(const std::filesystem::path &program, std::vector<std::string> arguments)
    {
        arguments.insert(arguments.begin(), program);
        std::vector<char *> pointers =
            toVector(arguments | std::views::transform([](std::string &each) { return each.data(); }));
        pointers.push_back(nullptr);
        const auto start = std::chrono::steady_clock::now();
        const Cost cost = measure(1, [&] {
            ::dup2(::open("/dev/null", O_WRONLY), STDOUT_FILENO);
            return ::execv(pointers[0], pointers.data()) == 0;
        });
        wallSeconds =
            std::min(wallSeconds, std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
        seconds = std::min(seconds, cost.seconds);
        mebibytes = cost.mebibytes;
    }
};

// In a process of its own, since those that are measured start with this one's memory.
inline void apart(const std::function<void()> &work)
{
    measure(1, [&] {
        work();
        return true;
    });
}

inline double millisecondsToFirstSpans(const std::filesystem::path &path)
{
    using Clock = std::chrono::steady_clock;
    const Clock::time_point start = Clock::now();
    std::optional<Clock::time_point> first;
    std::stop_source stop;
    const auto onSnapshot = [&](const TracePtr &) {
        first = first.value_or(Clock::now());
        stop.request_stop();
    };
    loadFile(path, {.stop = stop.get_token(), .onSnapshot = onSnapshot}).value();
    return std::chrono::duration<double, std::milli>(first.value_or(Clock::now()) - start).count();
}

inline void printScaling(const Cost &tenth, const Cost &whole)
{
    fmt::print("  ten times the input: {:.1f}x the time, {:.1f}x the memory (targets: 12x)\n",
               whole.seconds / tenth.seconds, whole.mebibytes / tenth.mebibytes);
}

} // namespace layerline::test
