#include "app/export/plan.h"

#include "decoder/system/carried_problems.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <cmath>
#include <map>

namespace layerline::exports {
namespace {

constexpr Nanoseconds microsecond = 1000;

// Bytes that are not UTF-8 are replaced, so that the file always is JSON.
std::string jsonString(std::string_view text)
{
    const auto isPlain = [](char byte) { return ' ' <= byte && byte <= '~' && byte != '"' && byte != '\\'; };
    if (std::ranges::all_of(text, isPlain))
        return fmt::format("\"{}\"", text);
    return nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

std::string microseconds(Nanoseconds time)
{
    return fmt::format("{}.{:03}", time / microsecond, time % microsecond);
}

// Perfetto reads a time digit by digit, but a duration as a double that it multiplies and truncates: 1.001 becomes
// 1000 ns. In those cases the next double up is written, which every reader takes to the right nanosecond.
std::string durationInMicroseconds(Nanoseconds duration)
{
    constexpr Nanoseconds finerThanDouble = Nanoseconds{1} << 50;
    const double value = static_cast<double>(duration) / microsecond;
    if (duration >= finerThanDouble || static_cast<Nanoseconds>(value * microsecond) == duration)
        return microseconds(duration);
    return fmt::to_string(std::nextafter(value, HUGE_VAL));
}

class ChromeWriter
{
public:
    ChromeWriter(const Trace &trace, std::ostream &output)
        : m_trace(trace), m_plan(planExport(trace)), m_describer(trace), m_output(output)
    {
    }

    void write()
    {
        m_output << R"({"displayTimeUnit":"ns","traceEvents":[)";
        for (const PlannedProcess &process : m_plan.processes)
            writeName("process_name", process.pid, 0, process.name);
        for (const Row &row : m_plan.rows)
            writeName("thread_name", pidOf(row.process), row.tid, row.name);
        for (const Problem &found : m_trace.problems) {
            if (const auto name = metadataNameOf(found))
                writeEvent(R"("ph":"M","name":"{}","args":{{"message":{}}})", *name, jsonString(found.message));
        }
        visitInTimeOrder(m_plan, m_trace.spans, [&](std::size_t row, SpanId span) {
            writeSpan(m_plan.rows[row], span);
            return m_output.good();
        });
        writeCounters();
        m_output << "\n]}\n";
    }

private:
    std::int32_t pidOf(ProcessId process) const { return m_plan.processes[raw(process)].pid; }

    template <typename... Values>
    void writeEvent(fmt::format_string<Values...> members, Values &&...values)
    {
        m_line.assign(std::exchange(m_isFirst, false) ? "\n{" : ",\n{");
        fmt::format_to(std::back_inserter(m_line), members, std::forward<Values>(values)...);
        m_output << m_line << '}';
    }

    void writeName(std::string_view kind, std::int32_t pid, std::int32_t tid, std::string_view name)
    {
        if (!name.empty())
            writeEvent(R"("ph":"M","name":"{}","pid":{},"tid":{},"args":{{"name":{}}})", kind, pid, tid,
                       jsonString(name));
    }

    void writeSpan(const Row &row, SpanId id)
    {
        const Span span = m_trace.spans[id];
        const SpanDescriber::Description &description = m_describer.describe(id);
        std::string arguments;
        if (description.inference)
            arguments = fmt::format("\"{}\":{}", SpanDescriber::inferenceKey, raw(*description.inference));
        for (const SpanDescriber::Argument &argument : description.arguments)
            arguments.append(arguments.empty() ? "" : ",")
                .append(jsonString(argument.key))
                .append(":")
                .append(jsonString(argument.value));

        std::string kind = span.state == SpanState::Instant ? R"("i","s":"t")" : R"("B")";
        if (hasDuration(span.state))
            kind = R"("X","dur":)" + durationInMicroseconds(span.time.duration());
        writeEvent(R"("name":{},"cat":{},"ts":{},"ph":{},"pid":{},"tid":{},"args":{{{}}})",
                   jsonString(description.name), jsonString(description.category),
                   microseconds(span.time.begin + m_plan.shift), kind, pidOf(row.process), row.tid, arguments);
    }

    void writeCounters()
    {
        // Only its name tells a counter from the others of its process.
        std::map<std::pair<ProcessId, std::string_view>, int> uses;
        for (const Counter &counter : m_trace.counters) {
            if (counter.samples.empty())
                continue;
            const int use = ++uses[{counter.info.process, counter.info.name}];
            const std::string name =
                jsonString(use == 1 ? counter.info.name : fmt::format("{} ({})", counter.info.name, use));
            for (const Sample &sample : counter.samples.values()) {
                if (std::isfinite(sample.value)) {
                    writeEvent(R"("name":{},"ts":{},"ph":"C","pid":{},"tid":0,"args":{{"value":{}}})", name,
                               microseconds(sample.time + m_plan.shift), pidOf(counter.info.process), sample.value);
                }
            }
        }
    }

    const Trace &m_trace;
    Plan m_plan;
    SpanDescriber m_describer;
    std::ostream &m_output;
    std::string m_line;
    bool m_isFirst = true;
};

} // namespace

void writeChromeJson(const Trace &trace, std::ostream &output)
{
    ChromeWriter(trace, output).write();
}

} // namespace layerline::exports
