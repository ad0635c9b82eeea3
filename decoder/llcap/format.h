#pragma once

#include "decoder/reader.h"

namespace layerline::llcap {

Format recordingFormat();

} // namespace layerline::llcap
