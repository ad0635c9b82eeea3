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
Format execuTorchFormat();
Format liteRtMicroFormat();
Format openVinoJsonFormat();
Format openVinoTextFormat();
Format qnnFormat();
Format rknnFormat();
Format tensorRtJsonFormat();
Format tensorRtLogFormat();
Format velaFormat();

// A file that a runtime writes beside its profile, and that is attached as a model is.
struct CompanionFormat {
    std::string_view advice; // For one who opens it as a profile.
    bool (*recognises)(std::string_view head);
    Result<ModelFile> (*read)(std::string_view text);
};
CompanionFormat openVinoGraphFormat();
CompanionFormat tensorRtGraphFormat();
CompanionFormat velaSummaryFormat();
std::optional<CompanionFormat> companionFormatOf(Bytes head);

bool isTflite(Bytes head);
Result<ModelFile> readTflite(Bytes content);
// ONNX has no magic number: this tells only that the file starts as a model does.
bool mayBeOnnx(Bytes head);
Result<ModelFile> readOnnx(Bytes content);

} // namespace layerline
