#include "decoder/formats/formats.h"
#include "decoder/formats/tensorrt/engine.h"
#include "decoder/text/json_records.h"
#include "decoder/text/text_readers.h"
#include "model/base/parsing.h"
#include "model/base/text.h"

#include <fmt/format.h>

namespace layerline::tensorrt {
namespace {

Status readProfileJson(std::string_view text, TraceBuilder &builder)
{
    Profile profile;
    double percent = 0;
    bool hasRows = false;
    const auto close = [&] {
        if (profile.table.layers.empty())
            return;
        // The percentages tell the whole even where rows are missing.
        const bool lacksRows = percent > 0 && percent < 99.9;
        const double mean = profile.table.sum() * (lacksRows ? 100 / percent : 1);
        const std::uint64_t count = profile.iterations.value_or(0);
        profile.latency = {.count = count, .total = scaledTime(1, mean * static_cast<double>(count)), .mean = mean};
        if (lacksRows)
            builder.problems().report(problem::lostData, std::nullopt,
                                      fmt::format("Layers with {} of the time are missing. Shares are of the rest.",
                                                  formatPercent(1 - percent / 100)));
        addProfile(builder, std::exchange(profile, {}));
        percent = 0;
        hasRows = true;
    };
    const bool isClosed = forEachFlatObject(text, [&](const JsonRecord &record) {
        const std::optional<double> total = record.amount("timeMs");
        const std::optional<double> average = record.amount("averageMs");
        if (const std::optional<double> count = record.amount("count"); count >= 1) {
            close();
            profile.iterations = static_cast<std::uint64_t>(*count);
        } else if (total && average) {
            const double mean = profile.iterations ? *total / static_cast<double>(*profile.iterations) : *average;
            Layer &layer = profile.table.add(layerNamed(record.text("name")), mean * 1e6);
            if (const std::optional<double> median = record.amount("medianMs"))
                layer.reported->median = scaledTime(1, *median * 1e6);
            percent += record.amount("percentage").value_or(0);
        } else if (profile.iterations || !profile.table.layers.empty()) {
            builder.problems().report(problem::damaged, record.offset, "A layer could not be read, and was left out.");
        }
    });
    close();
    if (!isClosed)
        builder.problems().report(problem::truncated, text.size(), "The file ends inside its list of layers.");
    return hasRows ? Status()
                   : refuse("This profile of trtexec has no whole layer. Write it again with --exportProfile.");
}

bool isProfileJson(Bytes head)
{
    const std::string_view text = asText(head);
    return contains(text, "\"averageMs\"") && contains(text, "\"timeMs\"") && !contains(text, "\"ts\"");
}

} // namespace
} // namespace layerline::tensorrt

layerline::Format layerline::tensorRtJsonFormat()
{
    return {tensorrt::description, tensorrt::isProfileJson, makeReaderOf<WholeReader<tensorrt::readProfileJson>>};
}
