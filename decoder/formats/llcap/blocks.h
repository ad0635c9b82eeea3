#pragma once

// The blocks of an .llcap file, which docs/llcap.md describes.

#include "decoder/formats/llcap/cut_runs.h"
#include "decoder/formats/llcap/records.h"

#include <array>
#include <functional>

namespace layerline::llcap {

constexpr std::string_view fileMagic = "\x89LLCAP\r\n";
constexpr std::uint32_t formatVersion = 2; // Version 1 is the same without cut runs.
constexpr std::size_t fileHeaderBytes = fileMagic.size() + sizeof(formatVersion);

constexpr std::string_view blockMarker = "LLBK";
constexpr std::size_t maxBlockBytes = std::size_t{8} << 20; // Before compression, and after.

// Against decompression bombs: what a block may hold for each byte of its payload. The writer pads one that would
// hold more.
constexpr std::size_t maxContentPerPayloadByte = 256;
constexpr std::size_t maxRecordsPerPayloadByte = 1;

std::uint32_t checksum(const void *data, std::size_t size);

// It has a checksum of its own, so that a damaged size is not waited for.
struct BlockHeader {
    std::array<char, 4> marker{};
    std::uint32_t payloadBytes = 0;
    std::uint32_t payloadChecksum = 0;
    std::uint32_t ownChecksum = 0;

    std::uint32_t expectedChecksum() const { return checksum(this, offsetof(BlockHeader, ownChecksum)); }
};

// Takes a file cut anywhere. A damaged block is reported and skipped. Throws LimitExceeded.
class BlockReader
{
public:
    using TakeAbridged = std::function<void(StreamId, const armnn::Abridged &)>;

    // With `takeAbridged`, that gets the data as it is stored, in place of Data records.
    BlockReader(std::function<void(const Record &)> take, std::function<void(const Problem &)> report,
                TakeAbridged takeAbridged = {})
        : m_take(std::move(take)), m_report(std::move(report)), m_takeAbridged(std::move(takeAbridged))
    {
    }

    Status feed(Bytes bytes);
    Status finish();

private:
    // Returns how many bytes it is done with, which is 0 when it needs more.
    std::size_t step(Bytes rest, ByteOffset offset);
    bool takeBlock(Bytes payload, ByteOffset offset);
    void takeData(proto::Data &data);
    void reportDamage();
    void report(std::string_view kind, std::optional<ByteOffset> offset, std::string message) const
    {
        m_report({std::string(kind), 1, offset, std::move(message)});
    }

    std::function<void(const Record &)> m_take;
    std::function<void(const Problem &)> m_report;
    TakeAbridged m_takeAbridged;
    CutRunReader m_cutRuns;
    std::vector<std::uint8_t> m_buffer;
    ByteOffset m_bufferOffset = 0;
    std::vector<std::uint8_t> m_content;
    std::vector<std::uint8_t> m_restored;
    std::uint64_t m_nextNumber = 0;
    std::optional<ByteOffset> m_damageStart;
    std::optional<ByteOffset> m_surplusStart;
    bool m_wasClosed = false;
};

} // namespace layerline::llcap
