#include "support/device.h"

#include <QDeadlineTimer>
#include <QTest>

#include <csignal>
#include <fstream>
#include <sys/prctl.h>
#include <unistd.h>

namespace layerline::test {
namespace {

class OutOfBuffers : public std::runtime_error
{
public:
    using std::runtime_error::runtime_error;
};

} // namespace

void waitUntil(std::string_view what, const std::function<bool()> &condition)
{
    for (const QDeadlineTimer deadline(60'000); !condition(); QTest::qWait(5)) {
        if (deadline.hasExpired())
            throw std::runtime_error("Gave up waiting for " + std::string(what));
    }
}

bool isRelayRunning()
{
    std::ifstream sockets("/proc/net/unix");
    for (std::string line; std::getline(sockets, line);) {
        if (line.find("@gatord_namespace") != std::string::npos || line.find("@layerline-relay-") != std::string::npos)
            return true;
    }
    return false;
}

void waitForRelayToExit()
{
    waitUntil("the relay to exit", [] { return !isRelayRunning(); });
}

RunningProgram::RunningProgram(const std::filesystem::path &program, const std::vector<std::string> &arguments)
{
    QStringList list;
    for (const std::string &argument : arguments)
        list << QString::fromStdString(argument);
    m_process.setProcessChannelMode(QProcess::MergedChannels);
    m_process.setChildProcessModifier([] {
        ::setpgid(0, 0);
        ::prctl(PR_SET_PDEATHSIG, SIGKILL); // A test that crashes must not leave Arm NN's socket taken.
    });
    m_process.start(QString::fromStdString(program.string()), list);
    if (!m_process.waitForStarted())
        throw std::runtime_error("Cannot start " + program.string());
}

RunningProgram::~RunningProgram()
{
    signal(SIGKILL);
    m_process.waitForFinished();
}

void RunningProgram::signal(int number)
{
    if (m_process.processId() > 0)
        ::kill(-static_cast<pid_t>(m_process.processId()), number);
}

bool RunningProgram::isRunning()
{
    m_process.waitForFinished(0);
    return m_process.state() != QProcess::NotRunning;
}

std::string RunningProgram::output()
{
    return m_output += m_process.readAll().toStdString();
}

void RunningProgram::waitForOutput(std::string_view text)
{
    const auto isThere = [&] { return output().find(text) != std::string::npos; };
    waitUntil(text, [&] { return !isRunning() || isThere(); });
    if (!isThere())
        throw std::runtime_error("Exited without saying " + std::string(text) + ": " + output());
}

int RunningProgram::wait()
{
    waitUntil("the exit of " + m_process.program().toStdString(), [&] { return !isRunning(); });
    return m_process.exitStatus() == QProcess::NormalExit ? m_process.exitCode() : -1;
}

Device::Device(int inferences, int pauseMilliseconds)
    : RunningProgram(builtProgram("layerline-device"),
                     {"--inferences", std::to_string(inferences), "--pause-ms", std::to_string(pauseMilliseconds)})
{
}

void Device::finish()
{
    const int status = wait();
    checkArmNnHadBuffers(output());
    if (status != 0)
        throw std::runtime_error("The application exited with " + std::to_string(status) + ": " + output());
}

void checkArmNnHadBuffers(std::string_view output)
{
    if (output.find("No free buffers") != std::string_view::npos)
        throw OutOfBuffers(std::string(output));
}

void withRealArmNn(const std::function<void()> &scenario)
{
    for (int triesLeft = 4;; --triesLeft) {
        waitForRelayToExit();
        try {
            scenario();
            return;
        } catch (const OutOfBuffers &) {
            if (triesLeft == 0)
                throw;
            qInfo("Arm NN ran out of buffers; trying again.");
        }
    }
}

} // namespace layerline::test
