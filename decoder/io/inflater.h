#pragma once

#include "decoder/io/expansion.h"

#include <functional>

namespace layerline {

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
    std::unique_ptr<Decompressor> m_decompressor;
    std::vector<std::uint8_t> m_output;
    State m_state = State::Hungry;
};

} // namespace layerline
