#include "decoder/formats/micro/passes.h"

#include "model/base/parsing.h"

#include <numeric>
#include <set>

namespace layerline::micro {
namespace {

double sumOf(std::span<const Event> events)
{
    return std::transform_reduce(events.begin(), events.end(), 0.0, std::plus(),
                                 [](const Event &event) { return event.ticks; });
}

// The same operators, which took about as long.
bool areAlike(std::span<const Event> one, std::span<const Event> other)
{
    return std::ranges::equal(one, other, {}, &Event::tag, &Event::tag) &&
           std::abs(sumOf(one) - sumOf(other)) <= sumOf(one) / 4;
}

// What is left of a pass when a log starts or ends in it, or another line breaks into it.
bool isPieceOf(std::span<const Event> piece, std::span<const Event> pass)
{
    return piece.size() < pass.size() &&
           (areAlike(piece, pass.first(piece.size())) || areAlike(piece, pass.last(piece.size())));
}

// Nothing marks where one inference ends in a print of several. No model is one varied block over and over.
std::size_t periodOf(std::span<const Event> events)
{
    constexpr std::size_t fewestTypes = 3;
    // The longest start of the tags that also ends them.
    std::vector<std::size_t> border(events.size());
    for (std::size_t at = 1, length = 0; at < events.size(); border[at++] = length) {
        while (length > 0 && events[at].tag != events[length].tag)
            length = border[length - 1];
        length += events[at].tag == events[length].tag ? 1 : 0;
    }
    const std::size_t period = events.size() - border.back();
    const auto tags =
        events.first(period) | std::views::transform([](const Event &event) { return std::string_view(event.tag); });
    const bool repeats = 2 * period <= events.size() && areAlike(events.first(period), events.subspan(period, period));
    return repeats && std::set(tags.begin(), tags.end()).size() >= fewestTypes ? period : events.size();
}

// An application may time its whole call with the same profiler. Operators have names in capitals.
bool isWrapper(std::span<const Event> events)
{
    const double inside = sumOf(events.subspan(1));
    const auto isLower = [](char letter) { return letter >= 'a' && letter <= 'z'; };
    return events.size() > 2 && events[0].tag != "ethos-u" && std::ranges::any_of(events[0].tag, isLower) &&
           events[0].ticks >= inside && events[0].ticks <= 1.1 * inside;
}

} // namespace

Layer layerOfTag(std::string_view tag, std::size_t position)
{
    Layer layer = numberedLayer(tag, position);
    layer.backend = tag == "ethos-u" ? "Ethos-U" : "CPU";
    layer.backendClass = tag == "ethos-u" ? BackendClass::Accelerator : BackendClass::Cpu;
    if (isOneOf(tag, {"QUANTIZE", "DEQUANTIZE", "CAST"}))
        layer.role = LayerRole::Conversion;
    return layer;
}

void Passes::addPrint(std::vector<Event> events)
{
    std::span<const Event> fresh = events;
    // Without ClearEvents(), each print repeats the one before it.
    if (fresh.size() > m_lastPrint.size() && std::ranges::equal(fresh.first(m_lastPrint.size()), m_lastPrint))
        fresh = fresh.subspan(m_lastPrint.size());
    if (fresh.empty())
        return;
    for (const std::size_t period = periodOf(fresh); !fresh.empty();
         fresh = fresh.subspan(std::min(period, fresh.size())))
        addPass(fresh.first(std::min(period, fresh.size())));
    m_lastPrint = std::move(events);
}

void Passes::addPass(std::span<const Event> events)
{
    events = events.subspan(isWrapper(events) ? 1 : 0);
    if (events.size() > m_longest.size())
        m_longest.assign(events.begin(), events.end());
    flush();
    m_pending.assign(events.begin(), events.end());
}

void Passes::flush()
{
    if (m_pending.empty())
        return;
    if (isPieceOf(m_pending, m_longest))
        return m_builder.problems().report(problem::truncated, std::nullopt,
                                           "An inference lacks some of its operators, and was left out.");

    // The events of a subgraph follow that of the operator which ran it, with no mark. So it gets those that fit in it.
    ReportedTable table;
    std::vector<std::pair<LayerId, double>> open;
    std::uint32_t outermost = 0;
    for (const Event &event : m_pending) {
        while (!open.empty() && open.back().second < event.ticks)
            open.pop_back();
        const auto id = toId<LayerId>(table.layers.size());
        Layer &layer = table.add(layerOfTag(event.tag, raw(id)), event.ticks);
        if (open.empty()) {
            layer.place = {.subgraph = 0, .index = outermost++, .type = event.tag};
        } else {
            layer.parent = open.back().first;
            open.back().second -= event.ticks;
        }
        if (isOneOf(event.tag, {"IF", "WHILE", "CALL_ONCE"})) {
            layer.role = LayerRole::Container;
            open.emplace_back(id, event.ticks);
        }
    }
    m_tables.add(std::move(table));
}

std::vector<RepeatedTables::Averages> Passes::take()
{
    flush();
    m_pending.clear();
    return m_tables.take();
}

} // namespace layerline::micro
