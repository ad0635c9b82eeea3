#pragma once

#include "decoder/formats/llcap/blocks.h"

namespace layerline::llcap {

// Turns records into the bytes of an .llcap file.
class BlockWriter
{
public:
    BlockWriter();
    ~BlockWriter();

    // Not when it is full.
    void add(const Record &record);
    bool isEmpty() const { return m_pendingBytes == 0; }
    bool isFull() const;
    // What to append to the file for the records added since the last call. Valid until the next.
    Bytes seal(bool isLast);
    // What closes a copy of the file as it is now, while this one goes on.
    std::vector<std::uint8_t> ending() const;

private:
    struct State;

    std::unique_ptr<State> m_state;
    std::size_t m_pendingBytes = 0;
};

// Writes an Arm NN stream as a recording, or copies a recording. Either may be compressed. Any other format is refused,
// with a message that starts with the file's name.
Status writeRecording(const std::filesystem::path &input, std::ostream &out);

} // namespace layerline::llcap
