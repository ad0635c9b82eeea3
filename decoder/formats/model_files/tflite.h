#pragma once

#include "decoder/formats/model_files/node_list.h"
#include "decoder/io/reader.h"

namespace layerline::models {

bool isTflite(Bytes head);
Result<ModelFile> readTflite(Bytes content);

} // namespace layerline::models
