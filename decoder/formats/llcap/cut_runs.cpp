#include "decoder/formats/llcap/cut_runs.h"

#include "decoder/formats/llcap/filter.h"
#include "decoder/formats/llcap/records.h"

#include <google/protobuf/wire_format_lite.h>
#include <llcap.pb.h>

namespace layerline::llcap {

namespace {

using armnn::ExecutionMessages;
using armnn::ExecutionWords;
using google::protobuf::internal::WireFormatLite;

using StoredWords = std::array<std::uint64_t, sizeof(ExecutionWords) / sizeof(Guid)>;
constexpr int numbersInGroup = 5;

// Each number is stored as its difference from one of these, modulo 2^64.
struct LatestNumbers {
    std::uint64_t packet = 0;
    std::uint64_t inference = 0;
    std::uint64_t thread = 0;
    std::uint64_t guid = 0;
    std::uint64_t workload = 0;
    std::uint64_t time = 0;
};

std::size_t threadIdBytesOf(const proto::Data &stored)
{
    return Filter{stored.filter()} == Filter::WideThreads ? 8 : 4;
}

// By its groups. One that claims more runs than there are bytes fails when it is read.
std::uint64_t runCountOf(const proto::Data &stored)
{
    std::uint64_t count = 0;
    for (int at = numbersInGroup - 1; at < stored.groups_size(); at += numbersInGroup)
        count += std::min<std::uint64_t>(stored.groups(at), stored.runs().size());
    return count;
}

void appendNumber(std::string &packed, std::int64_t number)
{
    std::array<std::uint8_t, 10> bytes{};
    std::uint8_t *end = WireFormatLite::WriteSInt64NoTagToArray(number, bytes.data());
    packed.append(asText(Bytes(bytes.data(), end)));
}

template <typename ThreadId>
void cutRunsWith(Bytes packets, proto::Data &stored)
{
    constexpr std::size_t runBytes = ExecutionMessages::bytesWith(sizeof(ThreadId));
    std::string &content = *stored.mutable_content();
    std::optional<ExecutionWords> words;
    LatestNumbers latest;
    std::size_t copied = 0;
    const auto step = [](std::uint64_t &previous, auto value) {
        const auto number = static_cast<std::uint64_t>(value);
        return static_cast<std::int64_t>(number - std::exchange(previous, number));
    };
    forEachEntity(Filter{stored.filter()}, packets, [&](std::size_t packet, std::size_t position, std::size_t end) {
        const Bytes rest = packets.subspan(position, end - position);
        if (rest.size() < runBytes)
            return;
        const ExecutionWords expected = words ? *words : ExecutionMessages::wordsOf(rest, sizeof(ThreadId));
        ExecutionMessages run;
        if (!run.read<ThreadId>(rest, expected) || !run.hasUsualGuids())
            return;

        const std::size_t header = packet >= copied ? content.size() + packet - copied : latest.packet;
        content.append(asText(packets.subspan(copied, position - copied)));
        if (!words || position != copied || raw(run.inference) != latest.inference ||
            raw(run.thread) != latest.thread) {
            for (const std::int64_t number :
                 {step(latest.packet, header), static_cast<std::int64_t>(content.size() - header),
                  step(latest.inference, run.inference), step(latest.thread, run.thread), std::int64_t{0}})
                stored.add_groups(number);
        }
        ++*stored.mutable_groups()->rbegin();
        for (const std::int64_t number :
             {step(latest.guid, run.execution()), step(latest.guid, run.endEvent()),
              step(latest.workload, run.workload), step(latest.time, run.time.begin), step(latest.time, run.time.end)})
            appendNumber(*stored.mutable_runs(), number);
        armnn::addToPacketLength(&content[header], -std::uint32_t{runBytes});
        words = expected;
        copied = position + runBytes;
    });
    content.append(asText(packets.subspan(copied)));
    if (words) {
        for (const std::uint64_t word : std::bit_cast<StoredWords>(*words))
            stored.add_words(word);
    }
}

} // namespace

void cutRuns(Bytes packets, proto::Data &stored)
{
    const Filter filter = chooseFilter(packets);
    stored.set_filter(raw(filter));
    if (filter == Filter::Usual)
        cutRunsWith<std::uint32_t>(packets, stored);
    else if (filter == Filter::WideThreads)
        cutRunsWith<std::uint64_t>(packets, stored);
    else
        stored.set_content(packets.data(), packets.size());
}

std::uint64_t bytesOfCutRuns(const proto::Data &stored)
{
    return runCountOf(stored) * ExecutionMessages::bytesWith(threadIdBytesOf(stored));
}

std::optional<armnn::Abridged> CutRunReader::read(const proto::Data &stored)
{
    const Bytes content = asBytes(stored.content());
    if (stored.groups_size() == 0 && stored.runs().empty())
        return armnn::Abridged{.content = content};
    if (content.size() + bytesOfCutRuns(stored) > maxDataBytes || stored.groups_size() % numbersInGroup != 0 ||
        stored.words_size() != std::ssize(StoredWords()))
        return std::nullopt;

    LatestNumbers latest;
    const char *next = stored.runs().data();
    const char *const end = next + stored.runs().size();
    bool isWhole = true;
    // Protobuf's own reader calls into its library for each number of over a byte, which doubles the time of this.
    const auto step = [&](std::uint64_t &previous) {
        std::uint64_t number = 0;
        for (int shift = 0; shift < 64 && next != end; shift += 7) {
            const auto byte = static_cast<std::uint8_t>(*next++);
            number |= std::uint64_t{byte & 0x7FU} << shift;
            if (byte < 0x80)
                return previous += WireFormatLite::ZigZagDecode64(number);
        }
        isWhole = false;
        return previous;
    };
    m_runs.resize(runCountOf(stored));
    for (armnn::Digest::Run &run : m_runs) {
        run.execution = Guid{step(latest.guid)};
        run.endEvent = Guid{step(latest.guid)};
        run.workload = Guid{step(latest.workload)};
        run.time.begin = static_cast<Nanoseconds>(step(latest.time));
        run.time.end = static_cast<Nanoseconds>(step(latest.time));
        if (!isWhole || ((run.time.begin | run.time.end) & ~maxTime) != 0)
            return std::nullopt;
    }

    const std::size_t threadIdBytes = threadIdBytesOf(stored);
    std::span<const armnn::Digest::Run> runs = m_runs;
    m_groups.clear();
    for (int at = 0; at < stored.groups_size(); at += numbersInGroup) {
        const auto number = [&](int index) { return static_cast<std::uint64_t>(stored.groups(at + index)); };
        latest.packet += number(0);
        latest.inference += number(2);
        latest.thread += number(3);
        const std::uint64_t position = latest.packet + number(1);
        const std::uint64_t count = number(4);
        if (latest.packet > content.size() || number(1) > content.size() - latest.packet ||
            number(1) < armnn::packetHeaderBytes || count == 0 || count > runs.size() ||
            (threadIdBytes == 4 && !std::in_range<std::uint32_t>(latest.thread)) ||
            (!m_groups.empty() && (number(0) == 0 ? position : latest.packet) < m_groups.back().position))
            return std::nullopt;
        m_groups.push_back({latest.packet, position, Guid{latest.inference}, Tid{latest.thread}, runs.first(count)});
        runs = runs.subspan(count);
    }
    if (next != end)
        return std::nullopt;
    StoredWords words{};
    std::ranges::copy(stored.words(), words.begin());
    return armnn::Abridged{content, m_groups, std::bit_cast<ExecutionWords>(words), threadIdBytes};
}

} // namespace layerline::llcap
