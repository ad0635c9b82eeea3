#include "decoder/formats/atrace/format.h"

#include "decoder/formats/atrace/ftrace_line.h"
#include "decoder/formats/atrace/text_decoder.h"
#include "decoder/io/inflater.h"
#include "decoder/text/line_splitter.h"
#include "model/base/parsing.h"

namespace layerline::atrace {
namespace {

using namespace std::string_view_literals;

// Old versions of `adb shell` put one or two carriage returns before every line feed, in compressed data too.
class NewlineRestorer
{
public:
    explicit NewlineRestorer(std::size_t added = 0) : m_added(added) {}

    std::string_view restore(std::string_view text)
    {
        if (m_added == 0)
            return text;
        m_output.clear();
        for (const char byte : text) {
            if (byte == '\r' && m_held < m_added) {
                ++m_held;
                continue;
            }
            if (byte != '\r')
                m_output.append(byte == '\n' && m_held == m_added ? 0 : m_held, '\r');
            m_held = byte == '\r' ? m_held : 0;
            m_output += byte;
        }
        return m_output;
    }

    std::string held() const { return std::string(m_held, '\r'); }

private:
    std::size_t m_added;
    std::size_t m_held = 0;
    std::string m_output;
};

bool isZlibHeader(std::string_view bytes)
{
    return bytes == "\x78\x9c" || bytes == "\x78\x01" || bytes == "\x78\x5e" || bytes == "\x78\xda";
}

// What PowerShell's `>` makes of a trace.
bool isUtf16Trace(std::string_view head)
{
    return head.starts_with("\xFF\xFE") &&
           (head.find("T\0R\0A\0C\0E\0:\0"sv) != head.npos || head.find("t\0r\0a\0c\0e\0r\0:\0"sv) != head.npos);
}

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
            inflate(m_restorer.held());
            if (const auto failure = compressionProblem()) {
                m_lines.dropPartialLine();
                m_builder.problems().report(failure->kind, m_lines.offset(), failure->message);
                return m_decoder.finish().map_error(
                    [&](const Refusal &) { return Refusal{failure->message + " Copy it again with `adb pull`."}; });
            }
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
            if (signature == "\xFF\xFE") {
                return refuse("The trace is in UTF-16, as PowerShell's `>` writes it. Save it as UTF-8, or record "
                              "with `atrace -o FILE` and copy that with `adb pull`.");
            }
            if (m_isAnnounced && isZlibHeader(signature))
                m_inflater.emplace(Codec::Zlib, m_expansion);
            if (m_inflater)
                inflate(signature);
            else
                addText(signature);
        }
        if (m_inflater)
            inflate(m_restorer.restore(text));
        return {};
    }

    // Stops after the line that announces the trace, and returns the rest.
    std::string_view addText(std::string_view text)
    {
        return m_lines.split(text, [&](const Line &line) {
            const std::optional bare = line.isCut ? std::nullopt : std::optional(withoutTrailing(line.text, "\r"));
            m_decoder.addLine(bare, line.offset);
            if (m_isAnnounced || !bare || !announcesTrace(withoutByteOrderMark(*bare)))
                return true;
            m_restorer = NewlineRestorer(line.text.size() - bare->size());
            m_isAnnounced = true;
            m_wantsSignature = true;
            return false;
        });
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
    TextDecoder m_decoder;
    LineSplitter m_lines{maxLineBytes};
    // The first two bytes of the file, and of the trace, tell how what follows is encoded.
    bool m_wantsSignature = true;
    std::string m_signature;
    bool m_isAnnounced = false;
    NewlineRestorer m_restorer;
    ExpansionLimit m_expansion;
    std::optional<Inflater> m_inflater;
};

bool recognises(Bytes head)
{
    bool found = isUtf16Trace(asText(head));
    const auto check = [&](const Line &whole) {
        const std::string_view line = whole.isCut ? "" : withoutByteOrderMark(withoutTrailing(whole.text, "\r"));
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

Format traceFormat()
{
    return {"atrace and ftrace text, `atrace -z` and systrace HTML", recognises,
            [](TraceBuilder &builder) -> std::unique_ptr<Reader> { return std::make_unique<TextReader>(builder); }};
}

} // namespace layerline::atrace
