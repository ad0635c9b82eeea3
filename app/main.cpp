#include "app/commands/command_line.h"
#include "app/commands/out_of_memory.h"
#include "model/platform/this_process.h"

#include <cstring>

using namespace layerline;

// The window is a program of its own, so that commands start without Qt, and run where there is no desktop's library.
int main(int argc, char **argv)
{
    exitWhenOutOfMemory();
    return raw(runCommandLine(argc, argv, [&](const WindowOptions &) {
        const std::filesystem::path window = ownFolder() / "layerline-window";
        becomeProgram(window, argv);
        return fail({"Cannot start " + window.string() + ": " + std::strerror(errno) + ". Install Layerline again."});
    }));
}
