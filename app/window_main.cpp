#include "app/commands/out_of_memory.h"
#include "app/live/channel.h"
#include "app/window/launch.h"
#include "app/window/login_prompt.h"

using namespace layerline;

int main(int argc, char **argv)
{
    exitWhenOutOfMemory();
    if (argc == 2 && std::getenv(live::askingVariable))
        return askForSsh(argv[0], argv[1]);
    return raw(runCommandLine(argc, argv, [&](const WindowOptions &options) { return runWindow(options, argv[0]); }));
}
