#pragma once

#include "decoder/io/decompressor.h"

namespace layerline {

// Ends the reading of a file that stands for far more than its size, by compression or by references to long texts.
class ExpansionLimit
{
public:
    static constexpr std::uint64_t freeBytes = std::uint64_t{32} << 20;

    void noteInput(std::size_t bytes) { m_left += maxExpansion * bytes; }

    void noteOutput(std::size_t bytes)
    {
        if (bytes > m_left)
            throw LimitExceeded(maxExpansion, "bytes of content for each byte of the file");
        m_left -= bytes;
    }

private:
    std::uint64_t m_left = freeBytes;
};

} // namespace layerline
