#include "decoder/formats/atrace/ftrace_line.h"

#include "model/base/parsing.h"

#include <absl/strings/ascii.h>

namespace layerline::atrace {
namespace {

class Scanner
{
public:
    explicit Scanner(std::string_view text) : m_at(text.begin()), m_end(text.end()) {}

    std::string_view rest() const { return {m_at, m_end}; }

    bool take(char wanted)
    {
        const bool found = m_at != m_end && *m_at == wanted;
        m_at += found;
        return found;
    }

    bool take(std::string_view wanted)
    {
        const bool found = rest().starts_with(wanted);
        m_at += found ? wanted.size() : 0;
        return found;
    }

    template <typename Predicate>
    std::string_view takeWhile(Predicate accepts)
    {
        const char *const first = m_at;
        while (m_at != m_end && accepts(*m_at))
            ++m_at;
        return {first, m_at};
    }

    void skipSpaces()
    {
        takeWhile([](char next) { return next == ' ' || next == '\t'; });
    }

    std::string_view takeDigits()
    {
        return takeWhile([](char next) { return '0' <= next && next <= '9'; });
    }

    std::optional<std::int64_t> takeNumber()
    {
        constexpr std::size_t maxDigits = 18;
        const std::string_view digits = takeDigits();
        return digits.size() > maxDigits ? std::nullopt : parseNumber<std::int64_t>(digits);
    }

    // "812.004250:". Takes nothing if that is not next.
    std::optional<Nanoseconds> takeTime()
    {
        constexpr Nanoseconds second = 1'000'000'000;
        constexpr std::size_t decimals = 9;
        Scanner ahead = *this;
        const std::optional<std::int64_t> seconds = ahead.takeNumber();
        if (!seconds || *seconds >= maxTime / second || !ahead.take('.'))
            return std::nullopt;
        const std::string_view fraction = ahead.takeDigits();
        if (fraction.empty() || !ahead.take(':'))
            return std::nullopt;
        Nanoseconds time = *seconds;
        for (std::size_t place = 0; place < decimals; ++place)
            time = time * 10 + (place < fraction.size() ? fraction[place] - '0' : 0);
        *this = ahead;
        return time;
    }

private:
    const char *m_at;
    const char *m_end;
};

std::optional<FtraceLine> parseAfterTask(Scanner text)
{
    FtraceLine line;
    const auto thread = text.takeNumber();
    if (!thread)
        return std::nullopt;
    line.thread = static_cast<Tid>(*thread);
    text.skipSpaces();
    if (text.take('(')) {
        text.skipSpaces();
        if (const auto process = text.takeNumber(); process > 0)
            line.process = Pid{*process};
        text.takeWhile([](char next) { return next == '-'; });
        if (!text.take(')'))
            return std::nullopt;
        text.skipSpaces();
    }
    const std::optional<std::int64_t> cpu = text.take('[') ? text.takeNumber() : std::nullopt;
    if (!cpu || !text.take(']'))
        return std::nullopt;
    line.cpu = *cpu;
    text.skipSpaces();
    std::optional<Nanoseconds> time = text.takeTime();
    if (!time) {
        text.takeWhile([](char next) { return next == '.' || absl::ascii_isalnum(next); });
        text.skipSpaces();
        time = text.takeTime();
    }
    if (!time)
        return std::nullopt;
    line.time = *time;

    text.skipSpaces();
    line.event = text.rest();
    // trace-cmd writes both names: "print: tracing_mark_write: ...".
    for (const std::string_view event : {"print:", "tracing_mark_write:", "0:"}) {
        if (text.take(event)) {
            text.skipSpaces();
            line.mark = text.rest();
        }
    }
    // A line that stops within the event's name was cut, and may have been a mark.
    if (!line.mark && text.rest().find_first_of(":( ") == std::string_view::npos)
        return std::nullopt;
    return line;
}

// "<...>" and "<7952>".
bool isPlaceholder(std::string_view task)
{
    return task.starts_with('<') && task.ends_with('>') && task.find_first_not_of("<>.0123456789") == task.npos;
}

} // namespace

std::optional<FtraceLine> FtraceLine::parse(std::string_view line)
{
    for (std::size_t dash = line.find('-'); dash != line.npos; dash = line.find('-', dash + 1)) {
        if (std::optional<FtraceLine> parsed = parseAfterTask(Scanner(line.substr(dash + 1)))) {
            Scanner task(line.substr(0, dash));
            task.skipSpaces();
            if (!isPlaceholder(task.rest()))
                parsed->task = task.rest();
            return parsed;
        }
    }
    return std::nullopt;
}

} // namespace layerline::atrace
