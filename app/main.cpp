#include "app/window/launch.h"

int main(int argc, char **argv)
{
    using namespace layerline;
    return raw(runCommandLine(argc, argv, [&](const WindowOptions &options) { return runWindow(options, argv[0]); }));
}
