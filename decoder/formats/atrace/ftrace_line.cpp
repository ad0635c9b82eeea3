#include "decoder/formats/atrace/ftrace_line.h"

#include "model/base/parsing.h"

#include <absl/strings/ascii.h>
#include <cstring>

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
        const bool found = rest().size() >= wanted.size() && std::memcmp(m_at, wanted.data(), wanted.size()) == 0;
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

    // Negative if there is none. These two return no optional, which GCC copies through memory.
    std::int64_t takeNumber()
    {
        constexpr std::size_t maxDigits = 18;
        std::uint64_t number = 0;
        const std::string_view digits = takeWhile([&](char next) {
            if (!isDigit(next))
                return false;
            number = number * 10 + (next - '0');
            return true;
        });
        return digits.empty() || digits.size() > maxDigits ? -1 : static_cast<std::int64_t>(number);
    }

    // "812.004250:". Takes nothing if that is not next.
    Nanoseconds takeTime()
    {
        constexpr Nanoseconds second = 1'000'000'000;
        constexpr std::array<Nanoseconds, 9> unitOfLast{100'000'000, 10'000'000, 1'000'000, 100'000, 10'000,
                                                        1000,        100,        10,        1};
        Scanner ahead = *this;
        const std::int64_t seconds = ahead.takeNumber();
        if (seconds < 0 || seconds >= maxTime / second || !ahead.take('.'))
            return -1;
        Scanner decimals(ahead.rest().substr(0, unitOfLast.size()));
        const std::int64_t fraction = decimals.takeNumber();
        const auto count = static_cast<std::size_t>(decimals.m_at - ahead.m_at);
        ahead.m_at = decimals.m_at;
        ahead.takeWhile(isDigit);
        if (fraction < 0 || !ahead.take(':'))
            return -1;
        *this = ahead;
        return seconds * second + fraction * unitOfLast[count - 1];
    }

private:
    static constexpr auto isDigit = [](char next) { return '0' <= next && next <= '9'; };

    const char *m_at;
    const char *m_end;
};

bool parseFromTime(Scanner text, FtraceLine &line)
{
    text.skipSpaces();
    line.time = text.takeTime();
    if (line.time < 0)
        return false;
    line.mark.reset();
    text.skipSpaces();
    line.event = text.rest();
    const auto takeMark = [&](std::string_view event) {
        if (text.take(event)) {
            text.skipSpaces();
            line.mark = text.rest();
        }
    };
    // trace-cmd writes both names: "print: tracing_mark_write: ...".
    takeMark("print:");
    takeMark("tracing_mark_write:");
    takeMark("0:");
    // A line that stops within the event's name was cut, and may have been a mark.
    return line.mark || text.rest().find_first_of(":( ") != std::string_view::npos;
}

// Returns what follows the flags.
std::optional<std::string_view> parseAfterTask(Scanner text, FtraceLine &line)
{
    const std::int64_t thread = text.takeNumber();
    if (thread < 0)
        return std::nullopt;
    line.thread = static_cast<Tid>(thread);

    text.skipSpaces();
    line.process.reset();
    if (text.take('(')) {
        text.skipSpaces();
        if (const std::int64_t process = text.takeNumber(); process > 0)
            line.process = Pid{process};
        text.takeWhile([](char next) { return next == '-'; });
        if (!text.take(')'))
            return std::nullopt;
        text.skipSpaces();
    }
    line.cpu = text.take('[') ? text.takeNumber() : -1;
    if (line.cpu < 0 || !text.take(']'))
        return std::nullopt;

    text.skipSpaces();
    if (Scanner(text).takeTime() < 0)
        text.takeWhile([](char next) { return next == '.' || absl::ascii_isalnum(next); });
    return parseFromTime(text, line) ? std::optional(text.rest()) : std::nullopt;
}

// "<...>" and "<7952>".
bool isPlaceholder(std::string_view task)
{
    return task.starts_with('<') && task.ends_with('>') && task.find_first_not_of("<>.0123456789") == task.npos;
}

// Returns how long the part before the time is, or 0 if it is no event.
[[gnu::noinline]] std::size_t parseWhole(std::string_view text, FtraceLine &line)
{
    for (std::size_t dash = text.find('-'); dash != text.npos; dash = text.find('-', dash + 1)) {
        if (const std::optional<std::string_view> rest = parseAfterTask(Scanner(text.substr(dash + 1)), line)) {
            Scanner task(text.substr(0, dash));
            task.skipSpaces();
            line.task = isPlaceholder(task.rest()) ? task.rest().substr(0, 0) : task.rest();
            return text.size() - rest->size();
        }
    }
    return 0;
}

} // namespace

std::optional<FtraceLine> FtraceLine::parse(std::string_view line)
{
    FtraceLine parsed;
    return parseWhole(line, parsed) > 0 ? std::optional(parsed) : std::nullopt;
}

[[gnu::flatten]] const FtraceLine *FtraceLineParser::parse(std::string_view line)
{
    // The kernel aligns the thread's id to this column.
    constexpr std::size_t threadColumn = 17;
    std::uint64_t key = 0;
    if (line.size() >= threadColumn + sizeof(key))
        std::memcpy(&key, &line[threadColumn], sizeof(key));
    Start &start = m_starts[key * 0x9E37'79B9'7F4A'7C15 >> 58];
    if (!start.text.empty() && line.starts_with(start.text)) {
        // Flags end only at a space.
        const std::string_view rest = line.substr(start.text.size());
        if ((start.text.ends_with(' ') || rest.starts_with(' ')) && parseFromTime(Scanner(rest), start.line))
            return &start.line;
    }
    start.text = line.substr(0, parseWhole(line, start.line));
    if (start.text.empty())
        return nullptr;
    start.line.task = std::string_view(start.text).substr(start.line.task.data() - line.data(), start.line.task.size());
    return &start.line;
}

} // namespace layerline::atrace
