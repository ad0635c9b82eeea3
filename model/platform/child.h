#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace layerline {

struct ChildOptions {
    std::optional<int> inputAndOutput; // Without these it shares this program's.
    std::optional<int> errors;
    bool ignoresInterrupt = false; // Ctrl+C in the terminal reaches every process of the job.
    bool hasTerminal = true;
    std::vector<std::string> variables; // NAME=VALUE, in place of this program's own.
};

struct ChildEnd {
    int exitStatus = 0;
    std::string signal; // "9 (Killed)", if one ended it.
};

// A program started with an argument list, found through PATH. It is ended with this object, unless released.
class Child
{
public:
    // Null if it cannot be started, and then errno says why.
    static std::unique_ptr<Child> start(const std::vector<std::string> &arguments, const ChildOptions &options);
    Child(const Child &) = delete;
    ~Child();

    // Empty if it is still running after that long.
    std::optional<ChildEnd> waitForEnd(std::chrono::milliseconds patience = {});
    int pid() const { return m_pid; }
    void release() { m_isReleased = true; }

private:
    explicit Child(int pid) : m_pid(pid) {}

    int m_pid;
    std::optional<ChildEnd> m_end;
    bool m_isReleased = false;
};

} // namespace layerline
