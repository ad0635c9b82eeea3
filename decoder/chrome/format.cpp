#include "decoder/chrome/format.h"

namespace layerline::chrome {

// Not implemented yet.
Format traceFormat()
{
    return {"", [](Bytes) { return false; }, nullptr};
}

} // namespace layerline::chrome
