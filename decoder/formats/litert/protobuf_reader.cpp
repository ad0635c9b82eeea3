#include "decoder/formats/formats.h"
#include "decoder/formats/litert/networks.h"
#include "model/base/text.h"

#include <fmt/format.h>
#include <google/protobuf/io/coded_stream.h>

#include <bit>

namespace layerline::litert {
namespace {

constexpr std::size_t maxMessageBytes = std::size_t{256} << 20;

// The fields of profiling_info.proto. They are read from the wire because a generated parser keeps nothing of a file
// that is cut short.
enum class FileField : std::uint32_t { ModelName = 1, Initialisation, Inferences };
enum class PartField : std::uint32_t { Subgraph = 1, Delegate };
enum class SubgraphField : std::uint32_t { Name = 1, Index, Row };
enum class DelegateField : std::uint32_t { Row = 2 };
enum class RowField : std::uint32_t { Type = 1, Microseconds, TimesCalled = 4, Name, RunOrder };
enum class StatField : std::uint32_t { Average = 3, Deviation, Min = 6, Max, Sum, Count };

struct WireValue {
    std::uint64_t number = 0;
    std::optional<std::string_view> bytes;
    bool isCut = false; // These are only the first of its bytes.

    std::string_view text() const { return bytes.value_or(""); }
};

// Calls `visit(field, value)` for each field. False if the message is cut short or malformed.
template <typename Field, typename Visit>
bool forEachField(std::string_view message, Visit visit)
{
    enum WireType : std::uint8_t { Varint = 0, Fixed64 = 1, Delimited = 2, Fixed32 = 5 };
    const int size = static_cast<int>(message.size());
    google::protobuf::io::CodedInputStream input(asBytes(message).data(), size);
    while (input.CurrentPosition() < size) {
        const std::uint32_t tag = input.ReadTag();
        const std::uint32_t type = tag % 8;
        WireValue value;
        std::uint32_t fixed = 0;
        if (tag < 8 || !(type == Varint || type == Delimited ? input.ReadVarint64(&value.number)
                         : type == Fixed64                   ? input.ReadLittleEndian64(&value.number)
                                                             : type == Fixed32 && input.ReadLittleEndian32(&fixed)))
            return false;
        value.number += fixed;
        if (type == Delimited) {
            value.bytes = message.substr(input.CurrentPosition(), value.number);
            value.isCut = value.bytes->size() < value.number;
            std::ignore = input.Skip(static_cast<int>(value.bytes->size()));
        }
        visit(Field{tag / 8}, value);
        if (value.isCut)
            return false;
    }
    return true;
}

struct WireRow {
    Row row;
    double count = 0;       // Of its calls in all inferences.
    double timesCalled = 0; // In one, cut to a whole number.
    std::int64_t runOrder = 0;
};

bool readStatistics(std::string_view message, WireRow &into)
{
    std::optional<double> sum;
    bool isInRange = true;
    ReportedCost &cost = into.row.cost;
    const auto time = [&](double microseconds) {
        const bool fits = microseconds >= 0 && microseconds * 1000 <= longestCall;
        isInRange &= fits;
        return fits ? microseconds * 1000 : 0;
    };
    const bool isSound = forEachField<StatField>(message, [&](StatField field, const WireValue &value) {
        const auto number = static_cast<double>(value.number);
        if (field == StatField::Average)
            cost.mean = time(number);
        else if (field == StatField::Min)
            cost.min = std::llround(time(number));
        else if (field == StatField::Max)
            cost.max = std::llround(time(number));
        else if (field == StatField::Sum)
            sum = number;
        else if (field == StatField::Count)
            into.count = number;
        // The runtime's variance can come out a little below zero, and its root is then no number.
        else if (const double deviation = std::bit_cast<float>(static_cast<std::uint32_t>(value.number));
                 field == StatField::Deviation && deviation >= 0)
            cost.deviation = time(deviation);
    });
    // The average is cut to whole microseconds.
    if (sum && into.count > 0)
        cost.mean = time(*sum / into.count);
    return isSound && isInRange && into.count >= 1 && into.count <= mostCalls;
}

std::optional<WireRow> readWireRow(const WireValue &message)
{
    WireRow read;
    bool hasTimes = false;
    const bool isSound = forEachField<RowField>(message.text(), [&](RowField field, const WireValue &value) {
        if (field == RowField::Type)
            read.row.type = value.text();
        else if (field == RowField::Name)
            read.row.name = value.text();
        else if (field == RowField::Microseconds)
            hasTimes = readStatistics(value.text(), read);
        else if (field == RowField::TimesCalled)
            read.timesCalled = static_cast<double>(value.number);
        else if (field == RowField::RunOrder)
            read.runOrder = static_cast<std::int64_t>(value.number);
    });
    if (!isSound || message.isCut || !hasTimes || read.row.type.empty() || read.row.name.empty())
        return std::nullopt;
    return read;
}

class MessageParser
{
public:
    explicit MessageParser(std::string_view file)
    {
        m_isSound &= forEachField<FileField>(file, [&](FileField field, const WireValue &value) {
            isCut |= value.isCut;
            if (field == FileField::ModelName)
                run.model = value.text();
            else if (field == FileField::Inferences)
                run.blocks = readPart(value.text());
            else if (field == FileField::Initialisation)
                readInitialisation(value.text());
        });
    }

    bool isDamaged() const { return !m_isSound; }

    Run run;
    bool isCut = false;
    bool isOverLimit = false;

private:
    void readInitialisation(std::string_view message)
    {
        const std::vector<Block> blocks = readPart(message);
        if (!blocks.empty())
            run.initialisation = blocks[0].timings->mean;
    }

    std::vector<Block> readPart(std::string_view message)
    {
        std::vector<Block> blocks;
        m_isSound &= forEachField<PartField>(message, [&](PartField kind, const WireValue &value) {
            if (kind != PartField::Subgraph && kind != PartField::Delegate)
                return;
            Block block = readBlock(value, kind == PartField::Delegate);
            isOverLimit |= blocks.size() == maxBlocks;
            if (!block.rows.empty() && blocks.size() < maxBlocks)
                blocks.push_back(std::move(block));
        });
        return blocks;
    }

    Block readBlock(const WireValue &message, bool isInsideDelegates)
    {
        Block block{.isWhole = !message.isCut};
        std::vector<WireRow> rows;
        const std::uint32_t rowField = isInsideDelegates ? raw(DelegateField::Row) : raw(SubgraphField::Row);
        block.isWhole &= forEachField<SubgraphField>(message.text(), [&](SubgraphField field, const WireValue &value) {
            if (raw(field) == rowField) {
                isOverLimit |= ++m_rowCount > maxRows;
                std::optional<WireRow> row = isOverLimit ? std::nullopt : readWireRow(value);
                block.isWhole &= row.has_value();
                if (row)
                    rows.push_back(std::move(*row));
            } else if (field == SubgraphField::Name) {
                block.name = value.text();
            } else if (field == SubgraphField::Index) {
                block.subgraph = static_cast<std::uint32_t>(value.number);
            }
        });
        m_isSound &= block.isWhole;
        if (isInsideDelegates)
            block.subgraph.reset();

        // No quotient is under the number of inferences, and that of a row which runs in each of them equals it.
        std::optional<double> leastQuotient;
        double mostCounted = 1;
        for (const WireRow &each : rows) {
            mostCounted = std::max(mostCounted, each.count);
            if (each.timesCalled > 0)
                leastQuotient = std::min(leastQuotient.value_or(mostCalls), std::floor(each.count / each.timesCalled));
        }
        const double inferences = std::max(1.0, leastQuotient.value_or(mostCounted));
        Figures timings{.count = static_cast<std::uint64_t>(inferences)};
        std::ranges::stable_sort(rows, {}, &WireRow::runOrder);
        for (WireRow &each : rows) {
            each.row.cost.calls = each.count / inferences;
            timings.mean += each.row.costOfInference();
            block.rows.push_back(std::move(each.row));
        }
        timings.total = scaledTime(static_cast<Nanoseconds>(timings.count), timings.mean);
        block.timings = timings;
        return block;
    }

    bool m_isSound = true;
    std::size_t m_rowCount = 0;
};

class ProtobufReader final : public Reader
{
public:
    explicit ProtobufReader(TraceBuilder &builder) : m_builder(builder) {}

    Status feed(Bytes bytes) override
    {
        if (m_content.size() + bytes.size() > maxMessageBytes)
            return refuse("LiteRT's profile passes the limit of 256 MiB. Profile one signature of the model.");
        m_content += asText(bytes);
        return {};
    }

    Status finish() override
    {
        MessageParser parser(m_content);
        if (parser.run.blocks.empty()) {
            return refuse(parser.isDamaged()
                              ? "LiteRT's profile is cut short or damaged before its first operator. Copy it again."
                              : "LiteRT's profile holds only initialisation. Run benchmark_model with "
                                "--enable_op_profiling=true and a --num_runs of 1 or more.");
        }
        ProblemList &problems = m_builder.problems();
        if (parser.isOverLimit) {
            problems.report(problem::limit, std::nullopt,
                            fmt::format("The profile has over {} rows or {} subgraphs. The rest was not read.",
                                        formatCount(maxRows), formatCount(maxBlocks)));
        } else if (parser.isCut) {
            problems.report(problem::truncated, m_content.size(), "The profile is cut short. Shares are of the rest.");
        } else if (parser.isDamaged()) {
            problems.report(problem::damaged, std::nullopt, "Damaged rows were left out. Shares are of the rest.");
        }
        // The sum of some of the rows is no latency.
        for (Block &block : parser.run.blocks) {
            if (!block.isWhole)
                block.timings.reset();
        }
        std::vector<Run> runs;
        runs.push_back(std::move(parser.run));
        addRuns(std::move(runs), m_builder);
        return {};
    }

private:
    TraceBuilder &m_builder;
    std::string m_content;
};

// It has no magic number, but no other file has a whole row four messages deep.
bool isProfileMessage(Bytes head)
{
    if (head.empty() || head[0] % 8 != 2 || head[0] / 8 > raw(FileField::Inferences))
        return false;
    const MessageParser parser(asText(head));
    return parser.run.initialisation || !parser.run.blocks.empty();
}

} // namespace

} // namespace layerline::litert

layerline::Format layerline::liteRtProtobufFormat()
{
    return {"LiteRT's operator profile as protobuf", litert::isProfileMessage, makeReaderOf<litert::ProtobufReader>,
            true};
}
