#include "decoder/llcap/format.h"

namespace layerline::llcap {

// Not implemented yet.
Format recordingFormat()
{
    return {"", [](Bytes) { return false; }, nullptr};
}

} // namespace layerline::llcap
