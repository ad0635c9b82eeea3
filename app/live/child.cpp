#include "app/live/child.h"

#include <fmt/core.h>

#include <csignal>
#include <spawn.h>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>

namespace layerline::live {

using namespace std::chrono_literals;

Result<std::unique_ptr<Child>> Child::start(const std::vector<std::string> &arguments, const ChildOptions &options)
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    if (options.inputAndOutput) {
        posix_spawn_file_actions_adddup2(&actions, *options.inputAndOutput, STDIN_FILENO);
        posix_spawn_file_actions_adddup2(&actions, *options.inputAndOutput, STDOUT_FILENO);
    }
    if (options.errors)
        posix_spawn_file_actions_adddup2(&actions, *options.errors, STDERR_FILENO);

    sigset_t blocked;
    sigemptyset(&blocked);
    if (options.ignoresInterrupt)
        sigaddset(&blocked, SIGINT);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &blocked);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | (options.hasTerminal ? 0 : POSIX_SPAWN_SETSID));

    std::vector<char *> pointers(arguments.size() + 1);
    std::ranges::transform(arguments, pointers.begin(),
                           [](const std::string &argument) { return const_cast<char *>(argument.c_str()); });
    std::vector<char *> environment =
        toVector(options.variables | std::views::transform([](const std::string &variable) {
                     return const_cast<char *>(variable.c_str());
                 }));
    // Of two with one name, the first counts.
    for (char **variable = environ; environment.empty() || environment.back(); ++variable)
        environment.push_back(*variable);
    pid_t pid = 0;
    const int error = posix_spawnp(&pid, pointers.front(), &actions, &attributes, pointers.data(), environment.data());
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    if (error != 0) {
        return refuse(fmt::format("Cannot run {}: {}. Check that it is installed, and on the PATH.", arguments.front(),
                                  std::generic_category().message(error)));
    }
    return std::unique_ptr<Child>(new Child(pid));
}

Child::~Child()
{
    if (m_isReleased || waitStatus())
        return;
    ::kill(m_pid, SIGTERM);
    if (waitStatus(1s))
        return;
    ::kill(m_pid, SIGKILL);
    ::waitpid(m_pid, nullptr, 0);
}

std::optional<int> Child::waitStatus(std::chrono::milliseconds patience)
{
    const relay::Clock::time_point deadline = relay::Clock::now() + patience;
    while (!m_status) {
        if (int status = 0; ::waitpid(m_pid, &status, WNOHANG) != 0)
            m_status = status;
        else if (relay::Clock::now() >= deadline)
            break;
        else
            std::this_thread::sleep_for(2ms);
    }
    return m_status;
}

} // namespace layerline::live
