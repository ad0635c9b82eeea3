#pragma once

#include "decoder/io/transcoder.h"

#include <functional>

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

// Compressed data inside a trace, from bytes cut anywhere. Whatever follows the end of a zlib stream is ignored; zstd
// frames may follow one another.
class Inflater
{
public:
    enum class State : std::uint8_t { Hungry, Ended, Damaged };

    Inflater(Codec codec, ExpansionLimit &expansion);

    void feed(Bytes input, const std::function<void(Bytes)> &deliver);
    State state() const { return m_state; }

private:
    Codec m_codec;
    ExpansionLimit &m_expansion;
    std::unique_ptr<Transcoder> m_transcoder;
    std::vector<std::uint8_t> m_output;
    State m_state = State::Hungry;
};

} // namespace layerline
