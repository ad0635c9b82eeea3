#include "decoder/system/marks.h"

#include "model/base/parsing.h"

#include <fmt/format.h>

#include <cmath>

namespace layerline::systrace {
namespace {

std::string_view takeField(std::string_view &fields)
{
    const std::string_view field = fields.substr(0, std::ranges::find(fields, '|') - fields.begin());
    fields.remove_prefix(std::min(field.size() + 1, fields.size()));
    return field;
}

} // namespace

[[gnu::flatten]] void MarkDecoder::add(const Mark &mark)
{
    using namespace std::string_view_literals;
    std::string_view fields = withoutTrailing(mark.payload, " \t\n\r\0"sv);
    const std::string_view kind = withoutTrailing(takeField(fields), " ");
    if (kind.size() != 1 || std::ranges::count("BECSFGHIN"sv, kind[0]) == 0)
        return;

    if (m_previousTime == mark.time) {
        ++m_marksAtThisTime;
    } else {
        m_marksAtThisTime = 0;
        m_previousTime = mark.time;
        m_latestTime = std::max(m_latestTime, mark.time);
        m_slices.releaseBefore(mark.time);
    }
    if (kind[0] == 'E') {
        end(mark, stackOf(mark.thread));
        return;
    }

    std::optional<Pid> pid;
    if (const auto number = parseNumber<std::int32_t>(takeField(fields)))
        pid = Pid{*number};
    if (kind[0] == 'B') {
        // Even a damaged begin is opened, or its end would close the span around it.
        std::vector<Slice> &stack = stackOf(mark.thread);
        const bool isSameTask =
            !stack.empty() &&
            (!mark.process || mark.process == m_builder.edit(m_tasks.info(stack.back().track).process).pid);
        stack.push_back(begin(mark, fields, isSameTask ? stack.back().track : threadTrack(mark, pid)));
        m_slices.expect(stack.back());
    }
    if (!pid || (kind[0] != 'B' && !addToProcess(mark, kind[0], *pid, fields))) {
        m_builder.problems().report(
            problem::damaged, mark.offset,
            fmt::format("A mark of kind {} lacks a field, or a number in it is not one.", kind));
    }
}

[[gnu::noinline]] bool MarkDecoder::addToProcess(const Mark &mark, char kind, Pid pid, std::string_view fields)
{
    if (kind == 'C')
        return addSample(mark, m_tasks.process(pid), fields);

    const bool namesTrack = kind == 'G' || kind == 'H' || kind == 'N';
    if (namesTrack && fields.find('|') == fields.npos)
        return false;
    const std::string_view track = namesTrack ? takeField(fields) : "";
    if (kind == 'I' || kind == 'N') {
        Slice instant =
            begin(mark, fields, namesTrack ? m_tasks.sharedTrack(m_tasks.process(pid), track) : threadTrack(mark, pid));
        instant.state = SpanState::Instant;
        instant.order = {};
        m_slices.add(instant);
        return true;
    }

    const std::size_t bar = fields.rfind('|');
    if (bar == fields.npos && kind != 'H')
        return false;
    const std::string_view name = fields.substr(0, bar);
    const std::string_view label = namesTrack ? track : name;
    const std::string key = fmt::format("{}|{}|{}|{}", namesTrack, raw(pid), label, fields.substr(bar + 1));
    std::vector<Slice> &open = m_asynchronous[key];
    if (kind == 'S' || kind == 'G') {
        open.push_back(begin(mark, name, m_tasks.sharedTrack(m_tasks.process(pid), label)));
        m_slices.expect(open.back());
    } else {
        end(mark, open);
    }
    if (open.empty())
        m_asynchronous.erase(key);
    return true;
}

bool MarkDecoder::addSample(const Mark &mark, ProcessId process, std::string_view fields)
{
    const std::string_view name = takeField(fields);
    const auto value = parseNumber<double>(withoutTrailing(takeField(fields), " "));
    if (!value || !std::isfinite(*value))
        return false;
    const auto add = [&] { return m_builder.addCounter({.process = process, .name = std::string(name)}); };
    m_builder.addSample(findOrAdd(m_counters, {process, m_builder.intern(name)}, add), {mark.time, *value});
    return true;
}

std::vector<Slice> &MarkDecoder::stackOf(Tid thread)
{
    if (!m_lastStack || m_lastThread != thread) {
        m_lastThread = thread;
        m_lastStack = &m_stacks[thread];
    }
    return *m_lastStack;
}

TrackId MarkDecoder::threadTrack(const Mark &mark, std::optional<Pid> claimed)
{
    std::optional<Pid> pid = mark.process;
    if (!pid)
        pid = claimed > Pid{0} ? claimed : m_tasks.processOf(mark.thread);
    return m_tasks.threadTrack(pid.value_or(static_cast<Pid>(raw(mark.thread))), mark.thread);
}

Slice MarkDecoder::begin(const Mark &mark, std::string_view name, TrackId track)
{
    return {.time = {mark.time, mark.time},
            .name = m_builder.intern(name),
            .track = track,
            .order = {.atBegin = m_marksAtThisTime},
            .serial = m_serial++};
}

void MarkDecoder::end(const Mark &mark, std::vector<Slice> &open)
{
    if (open.empty()) {
        m_slices.reportUnmatchedEnd(mark.offset);
        return;
    }
    Slice slice = open.back();
    open.pop_back();
    if (mark.time < slice.time.begin) {
        m_builder.problems().report(problem::endBeforeStart, mark.offset,
                                    "A span ends before it begins, so its duration is not known.");
        slice.state = SpanState::Unfinished;
    } else {
        slice.time.end = mark.time;
        slice.order.atEnd = m_marksAtThisTime;
    }
    m_slices.add(slice);
}

void MarkDecoder::endOpenSpans()
{
    m_lastStack = nullptr;
    std::vector<Slice> open;
    for (const auto &[thread, stack] : std::exchange(m_stacks, {}))
        open.insert(open.end(), stack.begin(), stack.end());
    for (const auto &[key, stack] : std::exchange(m_asynchronous, {}))
        open.insert(open.end(), stack.begin(), stack.end());
    m_slices.addUnfinished(std::move(open), m_latestTime);
}

} // namespace layerline::systrace
