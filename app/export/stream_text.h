#pragma once

#include "decoder/io/file_source.h"

namespace layerline::armnn {

// Writes every entity in the text form of Arm NN's GetModelDescription, in order of process and GUID.
void describe(const TracePtr &trace, std::ostream &out);
// Writes a stream's packets and messages, one a line, each after its byte offset. Returns the damage it met.
Result<std::vector<Problem>> dump(FileSource &source, std::ostream &out);

} // namespace layerline::armnn
