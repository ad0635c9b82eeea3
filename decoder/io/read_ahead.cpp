#include "decoder/io/read_ahead.h"

namespace layerline {

void ReadAhead::fill(Slot &slot)
{
    slot.bytes = m_source.readInto(*slot.storage);
    slot.fractionRead = m_source.fractionRead();
    slot.failure = m_source.failure();
}

void ReadAhead::start()
{
    m_filled = m_taken;
    try {
        m_thread = std::jthread([this](const std::stop_token &stop) { run(stop); });
    } catch (const std::system_error &) { // NOLINT(bugprone-empty-catch): without a thread, next() reads by itself.
    }
}

void ReadAhead::run(const std::stop_token &stop)
{
    std::unique_lock lock(m_mutex);
    while (m_changed.wait(lock, stop, [&] { return m_filled + 1 < m_taken + m_slots.size(); }) &&
           !stop.stop_requested()) {
        Slot &slot = m_slots[m_filled % m_slots.size()];
        lock.unlock();
        fill(slot);
        lock.lock();
        ++m_filled;
        m_changed.notify_all();
    }
}

const ReadAhead::Block &ReadAhead::next()
{
    Slot &slot = m_slots[m_taken % m_slots.size()];
    if (m_thread.joinable()) {
        std::unique_lock lock(m_mutex);
        m_changed.wait(lock, [&] { return m_filled > m_taken; });
        ++m_taken;
        // Waking the other thread takes as long as decoding 20 KB, so it is woken for several blocks at a time.
        if (m_filled - m_taken <= m_slots.size() / 3)
            m_changed.notify_all();
        return slot;
    }
    fill(slot);
    // A pipe has no size. A read from it may block for ever, and then its thread could not be joined.
    if (++m_taken == 1 && slot.bytes.size() == recognitionBytes && slot.fractionRead)
        start();
    return slot;
}

} // namespace layerline
