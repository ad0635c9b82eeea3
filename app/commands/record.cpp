#include "app/commands/record.h"

namespace layerline {

ExitCode runRecord(const RecordOptions &)
{
    return fail({"This command is not implemented yet."});
}

} // namespace layerline
