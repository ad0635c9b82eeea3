#pragma once

#include "decoder/models/node_list.h"
#include "decoder/reader.h"

namespace layerline::models {

// The format has no magic number: this tells only that the file starts as a model does.
bool mayBeOnnx(Bytes head);
Result<ModelFile> readOnnx(Bytes content);

} // namespace layerline::models
