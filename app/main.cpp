#include "app/commands/command_line.h"

int main(int argc, char **argv)
{
    using namespace layerline;
    return raw(runCommandLine(argc, argv, [](const WindowOptions &) { return fail({"There is no window yet."}); }));
}
