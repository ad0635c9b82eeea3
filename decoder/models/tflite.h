#pragma once

#include "decoder/models/node_list.h"
#include "decoder/reader.h"

namespace layerline::models {

bool isTflite(Bytes head);
Result<ModelFile> readTflite(Bytes content);

} // namespace layerline::models
