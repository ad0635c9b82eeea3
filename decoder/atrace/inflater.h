#pragma once

#include "decoder/atrace/expansion.h"

#include <functional>

struct z_stream_s; // NOLINT(readability-identifier-naming): zlib named it.

namespace layerline::atrace {

// One zlib stream (RFC 1950), from bytes cut anywhere. Whatever follows its end is ignored.
class Inflater
{
public:
    enum class State : std::uint8_t { Hungry, Ended, Damaged };

    explicit Inflater(ExpansionLimit &expansion);
    Inflater(const Inflater &) = delete;
    ~Inflater();

    void feed(Bytes input, const std::function<void(Bytes)> &deliver);
    State state() const { return m_state; }

private:
    ExpansionLimit &m_expansion;
    std::unique_ptr<z_stream_s> m_stream;
    std::vector<std::uint8_t> m_output;
    State m_state = State::Hungry;
};

} // namespace layerline::atrace
