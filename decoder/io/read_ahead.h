#pragma once

#include "decoder/io/file_source.h"

#include <array>
#include <condition_variable>
#include <thread>

namespace layerline {

// Reads and decompresses a file's next blocks on a second thread, while the caller decodes this one.
class ReadAhead
{
public:
    struct Block {
        Bytes bytes; // Empty at the end.
        std::optional<double> fractionRead;
        std::optional<Problem> failure; // Of the source, so far.
    };

    explicit ReadAhead(FileSource &source) : m_source(source) {}

    // Valid until the next call.
    const Block &next();

private:
    struct Slot : Block {
        std::unique_ptr<BlockBuffer> storage = BlockBuffer::make();
    };

    void fill(Slot &slot);
    void start();
    void run(const std::stop_token &stop);

    FileSource &m_source;
    // Block n lies in slot n modulo their number. The caller holds block m_taken - 1.
    std::array<Slot, 6> m_slots;
    std::size_t m_taken = 0;
    std::size_t m_filled = 0;
    std::mutex m_mutex;
    std::condition_variable_any m_changed;
    std::jthread m_thread;
};

} // namespace layerline
