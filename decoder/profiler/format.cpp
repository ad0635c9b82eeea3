#include "decoder/profiler/format.h"

namespace layerline::profiler {

// Not implemented yet.
Format outputFormat()
{
    return {"", [](Bytes) { return false; }, nullptr};
}

} // namespace layerline::profiler
