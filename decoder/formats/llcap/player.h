#pragma once

#include "decoder/armnn/scanner.h"
#include "decoder/armnn/stream_decoder.h"
#include "decoder/formats/llcap/records.h"

#include <map>
#include <set>

namespace layerline::llcap {

constexpr std::size_t maxOpenStreams = 10'000;

// Turns records into a trace, with an Arm NN reader for each stream. Like a reader, it may throw LimitExceeded.
class Player
{
public:
    explicit Player(TraceBuilder &builder);

    // With `later`, this is the first stage, as in a TwoStageReader.
    void play(const Record &record, const Later &later = atOnce);
    // The first stage for data as it is stored. It returns the second.
    Step scan(StreamId id, const armnn::Abridged &data);
    // Ends the streams that are still open.
    void finish();
    void finishEarly();
    bool hasPlayedData() const { return m_hasPlayedData; }

private:
    struct ScannedStream {
        armnn::StreamScanner scanner;
        std::vector<std::uint8_t> timelineDirectory;
    };
    struct DecodedStream {
        explicit DecodedStream(TraceBuilder &builder) : decoder(builder) {}

        armnn::StreamDecoder decoder;
        bool hasGap = false;
        bool hasLostInferences = false;
    };

    ScannedStream &open(StreamId id);
    Step scan(const Data &data) { return scan(data.stream, {.content = data.bytes}); }
    Step scan(const Gap &gap);
    Step scan(const End &end);
    Step scan(const Pause &);
    Step scan(const ProblemRecord &record);
    Step scan(const MachineData &data);
    DecodedStream &decoded(StreamId id) { return m_decoded.try_emplace(id, m_builder).first->second; }
    void close(StreamId id);

    std::map<StreamId, ScannedStream> m_scanned;
    std::set<StreamId> m_unflushed;
    // The rest is the second stage's.
    TraceBuilder &m_builder;
    std::map<StreamId, DecodedStream> m_decoded;
    bool m_hasPlayedData = false;
};

} // namespace layerline::llcap
