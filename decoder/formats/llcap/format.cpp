#include "decoder/formats/formats.h"

#include "decoder/formats/llcap/blocks.h"
#include "decoder/formats/llcap/player.h"

namespace layerline {
namespace {

using namespace llcap;

class RecordingReader : public Reader
{
public:
    explicit RecordingReader(TraceBuilder &builder)
        : m_player(builder), m_blocks([this](const Record &record) { m_player.play(record); }, builder.problems())
    {
    }

    Status feed(Bytes bytes) override { return m_blocks.feed(bytes); }

    Status finish() override
    {
        if (Status status = m_blocks.finish(); !status)
            return status;
        if (!m_player.hasPlayedData())
            return refuse("This recording holds nothing from any application. Record again.");
        m_player.finish();
        return {};
    }

private:
    Player m_player;
    BlockReader m_blocks;
};

} // namespace

Format llcapFormat()
{
    return {"a Layerline recording (.llcap)", [](Bytes head) { return asText(head).starts_with(fileMagic); },
            makeReaderOf<RecordingReader>, true};
}

} // namespace layerline
