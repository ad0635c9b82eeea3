#pragma once

// Records to the bytes of an .llcap file, and back. docs/llcap.md describes the format.

#include "decoder/formats/llcap/records.h"

#include <functional>

namespace layerline::llcap {

// Against decompression bombs: what a block may hold for each byte of its payload. The writer pads one that would
// hold more.
constexpr std::size_t maxContentPerPayloadByte = 256;
constexpr std::size_t maxRecordsPerPayloadByte = 1;

bool startsLikeRecording(Bytes head);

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

// Takes a file cut anywhere. A damaged block is reported and skipped. Throws LimitExceeded.
class BlockReader
{
public:
    BlockReader(std::function<void(const Record &)> take, ProblemList &problems);

    Status feed(Bytes bytes);
    Status finish();

private:
    // Returns how many bytes it is done with, which is 0 when it needs more.
    std::size_t step(Bytes rest, ByteOffset offset);
    bool takeBlock(Bytes payload, ByteOffset offset);
    void reportDamage();

    std::function<void(const Record &)> m_take;
    ProblemList &m_problems;
    std::vector<std::uint8_t> m_buffer;
    ByteOffset m_bufferOffset = 0;
    std::vector<std::uint8_t> m_content;
    std::uint64_t m_nextNumber = 0;
    std::optional<ByteOffset> m_damageStart;
    std::optional<ByteOffset> m_surplusStart;
    bool m_wasClosed = false;
};

} // namespace layerline::llcap
