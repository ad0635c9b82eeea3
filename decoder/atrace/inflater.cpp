#include "decoder/atrace/inflater.h"

#define ZLIB_CONST
#include <zlib.h>

namespace layerline::atrace {

Inflater::Inflater(ExpansionLimit &expansion)
    : m_expansion(expansion), m_stream(std::make_unique<z_stream>()), m_output(std::size_t{1} << 16)
{
    if (inflateInit(m_stream.get()) != Z_OK)
        throw std::bad_alloc();
}

Inflater::~Inflater()
{
    inflateEnd(m_stream.get());
}

void Inflater::feed(Bytes input, const std::function<void(Bytes)> &deliver)
{
    z_stream &stream = *m_stream;
    stream.next_in = input.data();
    stream.avail_in = static_cast<uInt>(input.size());
    while (m_state == State::Hungry) {
        stream.next_out = m_output.data();
        stream.avail_out = static_cast<uInt>(m_output.size());
        const std::size_t unread = stream.avail_in;
        const int result = inflate(&stream, Z_NO_FLUSH);
        if (result != Z_OK && result != Z_BUF_ERROR)
            m_state = result == Z_STREAM_END ? State::Ended : State::Damaged;
        const Bytes output = Bytes(m_output).first(m_output.size() - stream.avail_out);
        m_expansion.noteInput(unread - stream.avail_in);
        m_expansion.noteOutput(output.size());
        deliver(output);
        if (stream.avail_out > 0)
            return;
    }
}

} // namespace layerline::atrace
