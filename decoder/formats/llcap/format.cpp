#include "decoder/formats/formats.h"

#include "decoder/formats/llcap/blocks.h"
#include "decoder/formats/llcap/player.h"

namespace layerline {
namespace {

using namespace llcap;

class RecordingReader : public TwoStageReader
{
public:
    explicit RecordingReader(TraceBuilder &builder) : m_builder(builder), m_player(builder) {}

    Status scan(Bytes bytes, const Later &later) override
    {
        m_later = later;
        try {
            const Status status = m_blocks.feed(bytes);
            passOn();
            return status;
        } catch (const LimitExceeded &) {
            passOn();
            throw;
        }
    }

    Status finishEarly() override
    {
        m_player.finishEarly();
        return {};
    }

    Status finish() override
    {
        m_later = atOnce;
        if (Status status = m_blocks.finish(); !status)
            return status;
        if (!m_player.hasPlayedData())
            return refuse("This recording holds nothing from any application. Record again.");
        m_player.finish();
        return {};
    }

private:
    // Steps go in batches: a live recording has a few records for each inference.
    void add(Step step, std::size_t streamBytes)
    {
        constexpr std::size_t mostSteps = 256;
        m_steps.push_back(std::move(step));
        m_stepBytes += streamBytes;
        if (m_stepBytes >= recognitionBytes / 2 || m_steps.size() >= mostSteps)
            passOn();
    }

    void report(const Problem &found)
    {
        m_steps.emplace_back([this, found] { m_builder.problems().report(found.kind, found.offset, found.message); });
        passOn();
    }

    void passOn()
    {
        m_stepBytes = 0;
        m_later([steps = std::exchange(m_steps, {})] { std::ranges::for_each(steps, atOnce); });
    }

    TraceBuilder &m_builder;
    Player m_player;
    Later m_later;
    std::vector<Step> m_steps;
    std::size_t m_stepBytes = 0;
    BlockReader m_blocks{
        [this](const Record &record) { m_player.play(record, [this](Step step) { add(std::move(step), 0); }); },
        [this](const Problem &found) { report(found); },
        [this](StreamId id, const armnn::Abridged &data) {
            add(m_player.scan(id, data), data.content.size() + data.bytesOf(data.groups));
        }};
};

} // namespace

Format llcapFormat()
{
    return {"a Layerline recording (.llcap)", [](Bytes head) { return asText(head).starts_with(fileMagic); },
            makeReaderOf<RecordingReader>, true};
}

} // namespace layerline
