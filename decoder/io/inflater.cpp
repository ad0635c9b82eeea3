#include "decoder/io/inflater.h"

namespace layerline {

Inflater::Inflater(Codec codec, ExpansionLimit &expansion)
    : m_codec(codec), m_expansion(expansion), m_transcoder(Transcoder::make(codec)), m_output(std::size_t{1} << 16)
{
}

void Inflater::feed(Bytes input, const std::function<void(Bytes)> &deliver)
{
    while (m_state == State::Hungry || (m_state == State::Ended && m_codec == Codec::Zstd && !input.empty())) {
        const std::size_t unread = input.size();
        std::span<std::uint8_t> room = m_output;
        const bool isDamaged = m_transcoder->run(input, room).has_value();
        m_state = isDamaged ? State::Damaged : m_transcoder->isBetweenFrames ? State::Ended : State::Hungry;
        const Bytes output = Bytes(m_output).first(m_output.size() - room.size());
        m_expansion.noteInput(unread - input.size());
        m_expansion.noteOutput(output.size());
        deliver(output);
        if (input.empty() && !room.empty())
            return;
    }
}

} // namespace layerline
