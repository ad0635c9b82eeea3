#include "decoder/perfetto/format.h"

namespace layerline::perfetto {

// Not implemented yet.
Format traceFormat()
{
    return {"", [](Bytes) { return false; }, nullptr};
}

} // namespace layerline::perfetto
