#pragma once

#include "decoder/formats/model_files/node_list.h"
#include "decoder/io/reader.h"

namespace layerline::models {

// The format has no magic number: this tells only that the file starts as a model does.
bool mayBeOnnx(Bytes head);
Result<ModelFile> readOnnx(Bytes content);

} // namespace layerline::models
