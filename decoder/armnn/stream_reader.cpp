#include "decoder/armnn/stream_reader.h"

#include "decoder/armnn/scanner.h"
#include "decoder/armnn/stream_decoder.h"

namespace layerline::armnn {

namespace {

class StreamReader : public TwoStageReader
{
public:
    explicit StreamReader(TraceBuilder &builder) : m_decoder(builder) { builder.setFormat(formatName); }

    Status scan(Bytes bytes, const Later &later) override
    {
        later([this, digest = m_scanner.feed(bytes)] { m_decoder.take(digest); });
        return {};
    }

    void flush() override
    {
        m_decoder.take(m_scanner.flush());
        m_decoder.flush();
    }

    Status finish() override
    {
        m_decoder.take(m_scanner.finish());
        return m_decoder.finish();
    }

    Status finishEarly() override { return m_decoder.finishEarly(); }

private:
    StreamScanner m_scanner;
    StreamDecoder m_decoder;
};

} // namespace

std::unique_ptr<Reader> makeStreamReader(TraceBuilder &builder)
{
    return std::make_unique<StreamReader>(builder);
}

} // namespace layerline::armnn
