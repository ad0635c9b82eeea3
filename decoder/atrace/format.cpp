#include "decoder/atrace/format.h"

namespace layerline::atrace {

// Not implemented yet.
Format traceFormat()
{
    return {"", [](Bytes) { return false; }, nullptr};
}

} // namespace layerline::atrace
