#pragma once

#include "decoder/io/reader.h"
#include "decoder/text/line_splitter.h"
#include "model/trace/trace_builder.h"

namespace layerline {

constexpr std::size_t maxReportLineBytes = std::size_t{1} << 20;
constexpr std::size_t maxHeldTextBytes = std::size_t{256} << 20;

// For a report that is read a line at a time.
class LineReader : public Reader
{
public:
    explicit LineReader(TraceBuilder &builder) : m_builder(builder) {}

    Status feed(Bytes bytes) final;
    Status finish() final;

protected:
    // Without a terminal's colours, and without space at its end.
    virtual void readLine(std::string_view line) = 0;
    virtual Status conclude() = 0;

    TraceBuilder &builder() const { return m_builder; }
    // The line has no end, so the file may have been cut in it.
    bool isLastLineOpen() const { return m_isOpen; }
    void report(std::string_view kind, std::string_view message) const
    {
        m_builder.problems().report(kind, m_lines.offset(), message);
    }

private:
    void pass(std::string_view line, bool isCut);

    TraceBuilder &m_builder;
    LineSplitter m_lines{maxReportLineBytes};
    std::string m_plainLine;
    bool m_isOpen = false;
};

// For a report that is read when all of it is there.
template <Status (*Read)(std::string_view text, TraceBuilder &builder)>
class WholeReader final : public Reader
{
public:
    explicit WholeReader(TraceBuilder &builder) : m_builder(builder) {}

    Status feed(Bytes bytes) override
    {
        if (m_content.append(asText(bytes)).size() > maxHeldTextBytes)
            throw LimitExceeded(maxHeldTextBytes, "bytes");
        return {};
    }

    Status finish() override { return Read(m_content, m_builder); }

private:
    TraceBuilder &m_builder;
    std::string m_content;
};

} // namespace layerline
