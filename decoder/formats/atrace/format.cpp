#include "decoder/formats/formats.h"

#include "decoder/formats/atrace/ftrace_line.h"
#include "decoder/formats/atrace/line_decoder.h"
#include "decoder/io/inflater.h"
#include "decoder/text/line_splitter.h"
#include "model/base/parsing.h"

#include <absl/strings/str_replace.h>

namespace layerline {
namespace {

using namespace atrace;

constexpr std::string_view lineEndSpace = " \t\r";

class TextReader final : public Reader
{
public:
    explicit TextReader(TraceBuilder &builder) : m_builder(builder), m_decoder(builder) {}

    Status feed(Bytes bytes) override
    {
        try {
            return route(asText(bytes));
        } catch (const LimitExceeded &) {
            m_decoder.flush();
            throw;
        }
    }

    Status finish() override
    {
        addText(std::exchange(m_signature, {}));
        if (m_inflater) {
            inflate(m_heldReturns);
            if (const auto failure = compressionProblem()) {
                m_lines.dropPartialLine();
                m_builder.problems().report(failure->kind, m_lines.offset(), failure->message);
                return m_decoder.finish().map_error(
                    [&](const Refusal &) { return Refusal{failure->message + " Copy it again with `adb pull`."}; });
            }
        }
        // Without any line feed, carriage returns end the lines.
        if (m_lines.offset() == 0 && !m_lines.isPartialLineCut()) {
            const std::string text = absl::StrReplaceAll(std::string(m_lines.partialLine()), {{"\r", "\n"}});
            m_lines.dropPartialLine();
            for (std::string_view rest = text; !rest.empty();)
                rest = addText(rest);
        }
        addText("\n");
        return m_decoder.finish();
    }

private:
    Status route(std::string_view text)
    {
        while (!text.empty() && !m_inflater) {
            if (!m_wantsSignature) {
                text = addText(text);
                continue;
            }
            const std::string_view taken = text.substr(0, 2 - m_signature.size());
            text.remove_prefix(taken.size());
            if (m_signature.append(taken).size() < 2)
                break;
            m_wantsSignature = false;
            const std::string signature = std::exchange(m_signature, {});

            if (isOneOf(signature, {"\x78\x9c", "\x78\x01", "\x78\x5e", "\x78\xda"})) {
                m_inflater.emplace(Codec::Zlib, m_expansion);
                inflate(signature);
            } else {
                addText(signature);
            }
        }
        if (m_inflater)
            inflate(withLineEndsRestored(text));
        return {};
    }

    // Stops after the line that announces the trace, and returns the rest.
    std::string_view addText(std::string_view text)
    {
        return m_lines.split(text, [&](const Line &line) {
            const std::optional bare =
                line.isCut ? std::nullopt : std::optional(withoutTrailing(line.text, lineEndSpace));
            m_decoder.addLine(bare, line.offset);
            if (m_isAnnounced || !bare || !announcesTrace(*bare))
                return true;
            m_lineEnd = std::string(line.text.substr(withoutTrailing(line.text, "\r").size())) + '\n';
            m_isAnnounced = true;
            m_wantsSignature = true;
            return false;
        });
    }

    // Old versions of `adb shell` put one or two carriage returns before every line feed, in compressed data too.
    std::string withLineEndsRestored(std::string_view piece)
    {
        std::string text = m_heldReturns.append(piece);
        m_heldReturns.assign(std::min(text.size() - withoutTrailing(text, "\r").size(), m_lineEnd.size() - 1), '\r');
        text.resize(text.size() - m_heldReturns.size());
        return absl::StrReplaceAll(text, {{m_lineEnd, "\n"}});
    }

    void inflate(std::string_view compressed)
    {
        m_inflater->feed(asBytes(compressed), [&](Bytes text) { addText(asText(text)); });
    }

    std::optional<Problem> compressionProblem() const
    {
        if (m_inflater->state() == Inflater::State::Ended)
            return std::nullopt;
        if (m_inflater->state() == Inflater::State::Hungry)
            return Problem{.kind = std::string(problem::truncated), .message = "The compressed trace is cut short."};
        return Problem{.kind = std::string(problem::damaged),
                       .message =
                           "The compressed trace is damaged: what precedes this may be wrong, and the rest is lost."};
    }

    TraceBuilder &m_builder;
    LineDecoder m_decoder;
    LineSplitter m_lines{maxLineBytes};
    // The two bytes after the announcement tell whether the trace is compressed.
    bool m_wantsSignature = false;
    std::string m_signature;
    bool m_isAnnounced = false;
    std::string m_lineEnd;
    std::string m_heldReturns; // A line feed may follow them.
    ExpansionLimit m_expansion;
    std::optional<Inflater> m_inflater;
};

bool holdsFtrace(Bytes head)
{
    bool found = false;
    const auto check = [&](const Line &whole) {
        const std::string_view line = whole.isCut ? "" : withoutTrailing(whole.text, lineEndSpace);
        found = found || opensHtml(line) || announcesTrace(line) || line.starts_with("# tracer:") ||
                FtraceLine::parse(line);
        return !found;
    };
    LineSplitter lines(maxLineBytes);
    lines.split(asText(head), check);
    lines.split("\n", check);
    return found;
}

} // namespace

Format atraceFormat()
{
    return {"atrace and ftrace text, `atrace -z` and systrace HTML", holdsFtrace, makeReaderOf<TextReader>};
}

} // namespace layerline
