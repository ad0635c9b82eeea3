#include "model/platform/this_process.h"

#include <csignal>
#include <malloc.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/utsname.h>
#include <unistd.h>

namespace layerline {

std::filesystem::path ownFolder()
{
    std::error_code ignored;
    return std::filesystem::read_symlink("/proc/self/exe", ignored).parent_path();
}

std::string ownMachine()
{
    utsname own{};
    ::uname(&own);
    return own.machine;
}

bool isErrorOutputATerminal()
{
    return ::isatty(STDERR_FILENO) != 0;
}

void becomeProgram(const std::filesystem::path &program, char **arguments)
{
    ::execv(program.c_str(), arguments);
}

void releaseFreedMemory()
{
    ::malloc_trim(0);
}

void lowerPriority()
{
    constexpr int niceness = 10;
    ::setpriority(PRIO_PROCESS, ::gettid(), niceness);
}

Parent::Parent() : m_pid(::getppid())
{
    ::prctl(PR_SET_PDEATHSIG, SIGTERM);
}

void Parent::terminate() const
{
    if (::getppid() == m_pid)
        ::kill(m_pid, SIGTERM);
}

} // namespace layerline
