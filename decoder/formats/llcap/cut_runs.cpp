#include "decoder/formats/llcap/cut_runs.h"

#include "decoder/armnn/execution_messages.h"
#include "decoder/formats/llcap/filter.h"
#include "decoder/formats/llcap/records.h"

#include <llcap.pb.h>

namespace layerline::llcap {

namespace {

using armnn::ExecutionMessages;
using armnn::ExecutionWords;

using StoredWords = std::array<std::uint64_t, sizeof(ExecutionWords) / sizeof(Guid)>;
constexpr int numbersInGroup = 5;
constexpr int numbersInRun = 5;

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

void addToPacketLength(void *header, std::uint32_t bytes)
{
    std::array<std::uint32_t, 2> words{};
    std::memcpy(words.data(), header, sizeof(words));
    words[1] += bytes;
    std::memcpy(header, words.data(), sizeof(words));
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
            stored.add_runs(number);
        addToPacketLength(&content[header], -std::uint32_t{runBytes});
        words = expected;
        copied = position + runBytes;
    });
    content.append(asText(packets.subspan(copied)));
    if (words) {
        for (const std::uint64_t word : std::bit_cast<StoredWords>(*words))
            stored.add_words(word);
    }
}

template <typename ThreadId>
[[gnu::flatten]] void writeRun(const ExecutionMessages &run, const ExecutionWords &words, std::uint8_t *next)
{
    using armnn::MessageKind;
    const auto put = [&](auto... fields) {
        ((std::memcpy(next, &fields, sizeof(fields)), next += sizeof(fields)), ...);
    };
    run.forEachMessage(words, [&]<typename Message>(const Message &message) {
        if constexpr (std::is_same_v<Message, armnn::EntityMessage>)
            put(MessageKind::Entity, message.guid);
        else if constexpr (std::is_same_v<Message, armnn::EventMessage>)
            put(MessageKind::Event, message.time, static_cast<ThreadId>(message.thread), message.guid);
        else
            put(MessageKind::Relationship, message.type, message.guid, message.head, message.tail, *message.attribute);
    });
}

// `whole` has room for exactly the content and the runs.
template <typename ThreadId>
bool restoreRunsWith(const proto::Data &stored, std::span<std::uint8_t> whole)
{
    constexpr std::size_t runBytes = ExecutionMessages::bytesWith(sizeof(ThreadId));
    const Bytes content = asBytes(stored.content());
    StoredWords storedWords{};
    std::ranges::copy(stored.words(), storedWords.begin());
    const auto words = std::bit_cast<ExecutionWords>(storedWords);
    std::span<const std::int64_t> runs(stored.runs().data(), stored.runs_size());
    LatestNumbers latest;
    std::size_t copied = 0;
    std::uint8_t *next = whole.data();
    std::uint8_t *header = nullptr;
    for (int at = 0; at < stored.groups_size(); at += numbersInGroup) {
        const auto number = [&](int index) { return static_cast<std::uint64_t>(stored.groups(at + index)); };
        const bool isSamePacket = header && number(0) == 0;
        latest.packet += number(0);
        const std::uint64_t position = latest.packet + number(1);
        const std::uint64_t count = number(4);
        if (latest.packet > content.size() || number(1) > content.size() - latest.packet ||
            number(1) < armnn::packetHeaderBytes || (isSamePacket ? position : latest.packet) < copied ||
            count > runs.size() / numbersInRun)
            return false;
        header = isSamePacket ? header : next + (latest.packet - copied);
        next = std::ranges::copy(content.subspan(copied, position - copied), next).out;
        copied = position;
        addToPacketLength(header, static_cast<std::uint32_t>(count * runBytes));

        latest.inference += number(2);
        latest.thread += number(3);
        for (std::uint64_t left = count; left > 0; --left, runs = runs.subspan(numbersInRun), next += runBytes) {
            const std::uint64_t execution = latest.guid += runs[0];
            const std::uint64_t begin = latest.time += runs[3];
            writeRun<ThreadId>({ExecutionMessages::usualGuids(Guid{execution}, Guid{latest.guid += runs[1]}),
                                Guid{latest.inference},
                                Guid{latest.workload += runs[2]},
                                {static_cast<Nanoseconds>(begin), static_cast<Nanoseconds>(latest.time += runs[4])},
                                Tid{latest.thread}},
                               words, next);
        }
    }
    std::ranges::copy(content.subspan(copied), next);
    return runs.empty();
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
    return stored.runs_size() / numbersInRun * ExecutionMessages::bytesWith(threadIdBytesOf(stored));
}

std::optional<Bytes> restoreRuns(const proto::Data &stored, Buffer &room)
{
    if (stored.groups_size() == 0 && stored.runs_size() == 0)
        return asBytes(stored.content());
    const std::uint64_t size = stored.content().size() + bytesOfCutRuns(stored);
    if (size > maxDataBytes || stored.groups_size() % numbersInGroup != 0 ||
        stored.words_size() != std::ssize(StoredWords()))
        return std::nullopt;
    room.resize(std::max<std::size_t>(room.size(), size));
    const std::span whole = std::span(room).first(size);
    const bool fits = threadIdBytesOf(stored) == 4 ? restoreRunsWith<std::uint32_t>(stored, whole)
                                                   : restoreRunsWith<std::uint64_t>(stored, whole);
    return fits ? std::optional(Bytes(whole)) : std::nullopt;
}

} // namespace layerline::llcap
