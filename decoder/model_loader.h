#pragma once

#include "decoder/io/reader.h"
#include "model/operators/model_file.h"

#include <filesystem>

namespace layerline {

// Reads a TFLite or ONNX model, or the file that a runtime writes beside its profile, recognised by its content.
// A refusal's message starts with the file's name.
Result<ModelFile> loadModel(const std::filesystem::path &path);
Result<ModelFile> readModel(Bytes content);

// By the extension of a model, or the content of a runtime's file.
bool isModelFile(const std::filesystem::path &path);

// The model files in a capture's folder, those whose names are most like its own first.
std::vector<std::filesystem::path> modelsBeside(const std::filesystem::path &capture);

} // namespace layerline
