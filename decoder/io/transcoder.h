#pragma once

#include "decoder/io/reader.h"

namespace layerline {

// How many times its compressed size content may be. Captures shrink 5 to 50 times.
constexpr std::uint64_t maxExpansion = 200;

enum class Codec : std::uint8_t { Gzip, Zlib, Zstd, Utf16 };

// Undoes a codec. The libraries are used directly, since libarchive's filters drop the last block of a file that was
// cut short.
class Transcoder
{
public:
    static std::unique_ptr<Transcoder> make(Codec codec);
    virtual ~Transcoder() = default;

    // Advances both spans past what it used. Returns the library's complaint, if it has one.
    virtual std::optional<std::string> run(Bytes &input, std::span<std::uint8_t> &output) = 0;

    bool isBetweenFrames = false;
    bool hasFailed = false;
};

} // namespace layerline
