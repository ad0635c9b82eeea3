#pragma once

// Real programs that run beside a test: the Arm NN application, relays and recorders.

#include "support/files.h"

#include <QProcess>

#include <functional>

namespace layerline::test {

// Runs the event loop until the condition holds. Throws after a minute, which fails the test with `what`.
void waitUntil(std::string_view what, const std::function<bool()> &condition);

// Whether anything listens on Arm NN's socket, or on a relay's socket for viewers.
bool isRelayRunning();
void waitForRelayToExit();

// A program in a process group of its own, as a shell starts a job. The group is killed with this object.
class RunningProgram
{
public:
    RunningProgram(const std::filesystem::path &program, const std::vector<std::string> &arguments);
    RunningProgram(const RunningProgram &) = delete;
    ~RunningProgram();

    // To the whole group, as a terminal sends it.
    void signal(int number);
    bool isRunning();
    // Standard output and standard error so far.
    std::string output();
    void waitForOutput(std::string_view text);
    // The exit status, or -1 after a signal.
    int wait();

private:
    QProcess m_process;
    std::string m_output;
};

class Device : public RunningProgram
{
public:
    explicit Device(int inferences, int pauseMilliseconds = 10);
    // Throws unless it exits normally.
    void finish();
};

// Arm NN runs out of buffers now and then on a busy machine, whoever listens. Only then is the scenario run again.
void withRealArmNn(const std::function<void()> &scenario);
void checkArmNnHadBuffers(std::string_view output);

} // namespace layerline::test
