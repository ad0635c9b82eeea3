#include "decoder/armnn/packets.h"

#include <absl/container/flat_hash_map.h>
#include <fmt/format.h>

#include <cmath>
#include <map>

namespace layerline::armnn {
namespace {

constexpr std::size_t counterValueBytes = 6;

std::optional<std::string> textAt(const Cursor &body, std::size_t offset)
{
    const std::string_view rest = asText(body.at(offset).rest());
    const std::size_t end = rest.find('\0');
    return end == std::string_view::npos ? std::nullopt : std::optional(std::string(rest.substr(0, end)));
}

class CounterDirectoryParser
{
public:
    explicit CounterDirectoryParser(Cursor body) : m_body(body) {}

    std::optional<std::vector<CounterDeclaration>> parse()
    {
        readNames(0, m_devices);
        readNames(2, m_sets);
        for (const std::size_t category : records(word(0, 4) >> 16, word(0, 5))) {
            const std::string name = string(category, 2);
            for (const std::size_t counter : records(word(category, 0) >> 16, category + word(category, 1)))
                readCounter(counter, name);
        }
        return m_isSound ? std::optional(std::move(m_counters)) : std::nullopt;
    }

private:
    std::uint32_t word(std::size_t record, std::size_t index)
    {
        Cursor cursor = m_body.at(record + 4 * index);
        const auto value = cursor.read<std::uint32_t>();
        m_isSound = m_isSound && !cursor.ranOut();
        return value;
    }

    // Offsets can all point at the same bytes, so the work is bounded apart from the packet's size.
    bool spend(std::size_t bytes)
    {
        m_isSound = m_isSound && bytes <= m_budget;
        m_budget -= m_isSound ? bytes : 0;
        return m_isSound;
    }

    std::string string(std::size_t record, std::size_t offsetWord)
    {
        const auto text = m_body.at(record + word(record, offsetWord)).readString();
        m_isSound = m_isSound && text;
        return m_isSound && spend(text->size()) ? std::string(*text) : "";
    }

    std::vector<std::size_t> records(std::size_t count, std::size_t table)
    {
        std::vector<std::size_t> starts;
        for (std::size_t index = 0; index < count && spend(64); ++index)
            starts.push_back(table + word(table, index));
        return starts;
    }

    void readNames(std::size_t headerWord, std::map<std::uint32_t, std::string> &names)
    {
        for (const std::size_t record : records(word(0, headerWord) >> 16, word(0, headerWord + 1)))
            names[word(record, 0) >> 16] = string(record, 1);
    }

    void readCounter(std::size_t record, const std::string &category)
    {
        const std::uint32_t firstUid = word(record, 0) & 0xFFFF;
        const std::uint32_t lastUid = std::max(firstUid, word(record, 0) >> 16);
        const auto multiplier = m_body.at(record + 12).read<double>();
        std::string place = category;
        for (const std::string &part : {m_devices[word(record, 1) >> 16], m_sets[word(record, 1) & 0xFFFF]})
            place += part.empty() ? "" : ", " + part;
        const CounterInfo info{.name = string(record, 5),
                               .description = fmt::format("{} ({})", string(record, 6), place),
                               .units = word(record, 7) == 0 ? "" : string(record, 7),
                               .isDelta = word(record, 2) >> 16 == 0,
                               .isStepped = (word(record, 2) & 0xFFFF) == 1};
        m_isSound = m_isSound && std::abs(multiplier) < 1e100;
        const std::size_t bytesEach = sizeof(info) + info.name.size() + info.description.size() + info.units.size();
        for (std::uint32_t uid = firstUid; uid <= lastUid && spend(bytesEach); ++uid) {
            CounterInfo &added = m_counters.emplace_back(CounterDeclaration{info, multiplier}).info;
            added.uid = static_cast<std::uint16_t>(uid);
            if (lastUid > firstUid)
                added.name += fmt::format(" (core {})", uid - firstUid);
        }
    }

    Cursor m_body;
    bool m_isSound = true;
    std::size_t m_budget = std::min(512 * m_body.rest().size(), std::size_t{32} << 20);
    std::map<std::uint32_t, std::string> m_devices;
    std::map<std::uint32_t, std::string> m_sets;
    std::vector<CounterDeclaration> m_counters;
};

} // namespace

std::optional<std::string_view> nameOf(PacketKind kind)
{
    static const absl::flat_hash_map<PacketKind, std::string_view> names{
        {PacketKind::Metadata, "stream-metadata"},
        {PacketKind::Acknowledgement, "connection-acknowledged"},
        {PacketKind::CounterDirectory, "counter-directory"},
        {PacketKind::CounterDirectoryRequest, "request-counter-directory"},
        {PacketKind::CounterSelection, "periodic-counter-selection"},
        {PacketKind::JobCounterSelection, "per-job-counter-selection"},
        {PacketKind::ActivateTimeline, "activate-timeline"},
        {PacketKind::DeactivateTimeline, "deactivate-timeline"},
        {PacketKind::TimelineDirectory, "timeline-directory"},
        {PacketKind::TimelineMessages, "timeline-messages"},
        {PacketKind::CounterCapture, "periodic-counter-capture"},
        {PacketKind::CountersBeforeJob, "counters-before-job"},
        {PacketKind::CountersAfterJob, "counters-after-job"},
    };
    const std::string_view *name = findIn(names, kind);
    return name ? std::optional(*name) : std::nullopt;
}

bool isCommand(PacketKind kind)
{
    return kind == PacketKind::Acknowledgement || kind == PacketKind::CounterDirectoryRequest ||
           kind == PacketKind::CounterSelection || kind == PacketKind::JobCounterSelection ||
           kind == PacketKind::ActivateTimeline || kind == PacketKind::DeactivateTimeline;
}

bool isPossible(const PacketHeader &header)
{
    const std::size_t length = header.bodyBytes;
    if (length > maxPacketBodyBytes)
        return false;
    switch (header.kind) {
    case PacketKind::TimelineMessages:
        return true;
    case PacketKind::Metadata:
        return length >= 16;
    case PacketKind::Acknowledgement:
    case PacketKind::CounterDirectoryRequest:
    case PacketKind::ActivateTimeline:
    case PacketKind::DeactivateTimeline:
        return length == 0;
    case PacketKind::CounterCapture:
        return length >= 8 && (length - 8) % counterValueBytes == 0;
    case PacketKind::CountersBeforeJob:
    case PacketKind::CountersAfterJob:
        return length >= 16 && (length - 16) % counterValueBytes == 0;
    default:
        return nameOf(header.kind).has_value();
    }
}

std::optional<Metadata> parseMetadata(Cursor body)
{
    std::array<std::uint32_t, 8> words{};
    for (std::uint32_t &word : words)
        word = body.read<std::uint32_t>();
    if (words[0] != metadataMagic)
        return std::nullopt;
    if (body.ranOut())
        return Metadata{.pid = Pid{words[3]}};
    const auto text = [&](std::uint32_t offset) { return offset == 0 ? "" : textAt(body, offset); };
    return Metadata{Pid{words[3]}, text(words[4]), text(words[5]), text(words[6]), text(words[7])};
}

std::optional<std::vector<CounterDeclaration>> parseCounterDirectory(Cursor body)
{
    return CounterDirectoryParser(body).parse();
}

std::optional<CounterCapture> parseCounterCapture(PacketKind kind, Cursor body)
{
    const auto time = body.read<std::uint64_t>();
    if (time > std::uint64_t{maxTime})
        return std::nullopt;
    CounterCapture capture{.time = static_cast<Nanoseconds>(time)};
    if (kind != PacketKind::CounterCapture)
        capture.job = Guid{body.read<std::uint64_t>()};
    while (body.rest().size() >= counterValueBytes) {
        const auto uid = body.read<std::uint16_t>();
        capture.values.emplace_back(uid, body.read<std::uint32_t>());
    }
    return capture;
}

} // namespace layerline::armnn
