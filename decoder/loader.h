#pragma once

#include "decoder/io/reader.h"

#include <functional>
#include <stop_token>

namespace layerline {

// Both callbacks run on the loading thread.
struct LoadOptions {
    std::stop_token stop; // Stopping keeps what was read, with a problem that says so.
    std::function<void(std::optional<double> fraction)> onProgress;
    std::function<void(TracePtr)> onSnapshot;
    // Reading stops in time to stay within this many more bytes, and within what the machine has left in any case.
    std::optional<std::size_t> memoryLimit;
};

// Reads a capture of any format. A refusal's message starts with the file's name.
Result<TracePtr> loadFile(const std::filesystem::path &path, const LoadOptions &options = {});

// The same for content that is already in memory, fed in pieces of the given size.
Result<TracePtr> loadBytes(Bytes content, std::size_t pieceBytes = recognitionBytes);

// A reader for the format that `head` is the start of.
Result<std::unique_ptr<Reader>> makeReader(Bytes head, TraceBuilder &builder);

// Whether it is a Perfetto or an ftrace file, by its content.
bool isSystemTraceFile(const std::filesystem::path &path);

Refusal aboutFile(const std::filesystem::path &path, const Refusal &refusal);

} // namespace layerline
