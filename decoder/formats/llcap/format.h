#pragma once

#include "decoder/io/reader.h"

#include <filesystem>
#include <ostream>

namespace layerline::llcap {

Format recordingFormat();

// Writes an Arm NN stream as a recording, or copies a recording. Either may be compressed. Any other format is refused,
// with a message that starts with the file's name.
Status writeRecording(const std::filesystem::path &input, std::ostream &out);

} // namespace layerline::llcap
