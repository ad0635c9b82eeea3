#include "app/commands/compare.h"

namespace layerline {

ExitCode runCompare(const CompareOptions &)
{
    return fail({"This command is not implemented yet."});
}

} // namespace layerline
