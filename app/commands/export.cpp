#include "app/commands/export.h"

namespace layerline {

ExitCode runExport(const ExportOptions &)
{
    return fail({"This command is not implemented yet."});
}

} // namespace layerline
