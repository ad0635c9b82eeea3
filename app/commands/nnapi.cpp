#include "app/commands/nnapi.h"

namespace layerline {

ExitCode runNnapi(const NnapiOptions &)
{
    return fail({"This command is not implemented yet."});
}

} // namespace layerline
