#include "app/window/launch.h"

int main(int argc, char **argv)
{
    using namespace layerline;
    try {
        return raw(
            runCommandLine(argc, argv, [&](const WindowOptions &options) { return runWindow(options, argv[0]); }));
    } catch (const std::bad_alloc &) {
        return raw(fail({"Memory ran out. Close other programs, or use a shorter capture."}));
    }
}
