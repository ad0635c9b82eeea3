#include "model/platform/child.h"

#include "model/base/types.h"

#include <algorithm>
#include <csignal>
#include <cstring>
#include <spawn.h>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>

namespace layerline {

using namespace std::chrono_literals;

std::unique_ptr<Child> Child::start(const std::vector<std::string> &arguments, const ChildOptions &options)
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
    errno = error;
    return std::unique_ptr<Child>(error == 0 ? new Child(pid) : nullptr);
}

Child::~Child()
{
    if (m_isReleased || waitForEnd())
        return;
    ::kill(m_pid, SIGTERM);
    if (waitForEnd(1s))
        return;
    ::kill(m_pid, SIGKILL);
    ::waitpid(m_pid, nullptr, 0);
}

std::optional<ChildEnd> Child::waitForEnd(std::chrono::milliseconds patience)
{
    const auto deadline = std::chrono::steady_clock::now() + patience;
    while (!m_end) {
        if (int status = 0; ::waitpid(m_pid, &status, WNOHANG) != 0)
            m_end =
                WIFSIGNALED(status)
                    ? ChildEnd{.signal = std::to_string(WTERMSIG(status)) + " (" + ::strsignal(WTERMSIG(status)) + ")"}
                    : ChildEnd{WEXITSTATUS(status)};
        else if (std::chrono::steady_clock::now() >= deadline)
            break;
        else
            std::this_thread::sleep_for(2ms);
    }
    return m_end;
}

} // namespace layerline
