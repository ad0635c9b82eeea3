#pragma once

// The entry points of the folders beside this file.

#include "decoder/io/reader.h"
#include "model/operators/model_file.h"

namespace layerline {

Format armNnStreamFormat();
Format armNnProfilerFormat();
Format atraceFormat();
Format chromeFormat();
// Other formats may quote such events, so this one is tried last.
Format chromeFragmentFormat();
Format liteRtProtobufFormat();
Format liteRtTextFormat();
Format llcapFormat();
Format perfettoFormat();

bool isTflite(Bytes head);
Result<ModelFile> readTflite(Bytes content);
// ONNX has no magic number: this tells only that the file starts as a model does.
bool mayBeOnnx(Bytes head);
Result<ModelFile> readOnnx(Bytes content);

} // namespace layerline
