#pragma once

#include "decoder/armnn/digest.h"
#include "decoder/io/reader.h"

namespace layerline::armnn {

class ProcessDecoder;

// The second stage of reading a stream: from its digests to the trace.
class StreamDecoder
{
public:
    explicit StreamDecoder(TraceBuilder &builder);
    ~StreamDecoder();

    void take(const Digest &digest);
    // Passes on what is held back only in case more follows.
    void flush();
    Status finish();
    // The same where the stream goes on, but will not be read.
    Status finishEarly();

private:
    ProcessDecoder &process();
    void takeMetadata(const Digest::OtherPacket &packet);
    void takePacket(const Digest::OtherPacket &packet);

    TraceBuilder &m_builder;
    std::unique_ptr<ProcessDecoder> m_process;
    ExecutionWords m_words;
    ByteOffset m_end = 0;
    bool m_sawCommand = false;
    bool m_sawUnknown = false;
    bool m_isCut = false;
};

} // namespace layerline::armnn
