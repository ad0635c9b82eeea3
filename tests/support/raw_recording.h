#pragma once

#include "decoder/io/reader.h"

#include <zlib.h>
#include <zstd.h>

#include <array>
#include <bit>

namespace layerline::test {

// An .llcap file of one block with any content at all, laid out as docs/llcap.md says and without the writer.
inline std::string recordingOf(Bytes content)
{
    const auto word = [](std::size_t number) {
        return std::string(asText(std::bit_cast<std::array<std::uint8_t, 4>>(static_cast<std::uint32_t>(number))));
    };
    const auto checksum = [&](std::string_view text) { return word(crc32_z(0, asBytes(text).data(), text.size())); };
    std::string payload(ZSTD_compressBound(content.size()), '\0');
    payload.resize(ZSTD_compress(payload.data(), payload.size(), content.data(), content.size(), 1));
    const std::string header = "LLBK" + word(payload.size()) + checksum(payload);
    return "\x89LLCAP\r\n" + word(1) + header + checksum(header) + payload;
}

} // namespace layerline::test
