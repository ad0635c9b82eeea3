#pragma once

#include "app/link/protocol.h"
#include "decoder/io/reader.h"

#include <sys/types.h>

namespace layerline::live {

struct ChildOptions {
    std::optional<int> inputAndOutput; // Without these it shares this program's.
    std::optional<int> errors;
    bool ignoresInterrupt = false; // Ctrl+C in the terminal reaches every process of the job.
    bool hasTerminal = true;
    std::vector<std::string> variables; // NAME=VALUE, in place of this program's own.
};

// A program started with an argument list, found through PATH. It is ended with this object, unless released.
class Child
{
public:
    static Result<std::unique_ptr<Child>> start(const std::vector<std::string> &arguments, const ChildOptions &options);
    Child(const Child &) = delete;
    ~Child();

    // As waitpid() gives it; empty if it is still running after that long.
    std::optional<int> waitStatus(std::chrono::milliseconds patience = {});
    pid_t pid() const { return m_pid; }
    void release() { m_isReleased = true; }

private:
    explicit Child(pid_t pid) : m_pid(pid) {}

    pid_t m_pid;
    std::optional<int> m_status;
    bool m_isReleased = false;
};

} // namespace layerline::live
