#pragma once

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

    void play(const Record &record);
    // Ends the streams that are still open.
    void finish();
    bool hasPlayedData() const { return m_hasPlayedData; }

private:
    struct Stream {
        std::unique_ptr<Reader> reader;
        std::vector<std::uint8_t> timelineDirectory;
        bool hasGap = false;
        bool hasLostInferences = false;
    };

    Stream &open(StreamId id);
    void take(const Data &data);
    void take(const Gap &gap);
    void take(const End &end);
    void take(const Pause &);
    void take(const ProblemRecord &record);
    void take(const MachineData &data);

    TraceBuilder &m_builder;
    std::map<StreamId, Stream> m_streams;
    std::set<StreamId> m_unflushed;
    bool m_hasPlayedData = false;
};

} // namespace layerline::llcap
