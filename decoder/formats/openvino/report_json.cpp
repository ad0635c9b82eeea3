#include "decoder/formats/formats.h"
#include "decoder/formats/openvino/counters.h"
#include "decoder/text/json_records.h"
#include "decoder/text/text_readers.h"
#include "model/base/parsing.h"

namespace layerline::openvino {
namespace {

Status readReportJson(std::string_view text, TraceBuilder &builder)
{
    constexpr std::string_view list = "\"nodes\"";
    Counters counters(builder);
    std::size_t nextList = text.find(list);
    const bool isClosed = forEachFlatObject(text, [&](const JsonRecord &record) {
        if (record.offset > nextList) {
            counters.closeTable(Counters::Ending::Whole);
            nextList = text.find(list, record.offset);
        }
        if (const std::optional<double> time = record.amount("real_time"))
            counters.add({record.text("name"), record.text("status"), record.text("node_type"),
                          record.text("exec_type"), *time * 1e6});
        else if (!record.value.contains("nodes"))
            builder.problems().report(problem::damaged, record.offset, "A layer could not be read, and was left out.");
    });
    counters.closeTable(isClosed ? Counters::Ending::Whole : Counters::Ending::Cut);
    return counters.conclude();
}

bool isReportJson(Bytes head)
{
    return contains(asText(head), "\"exec_type\"") && contains(asText(head), "\"nodes\"") &&
           contains(asText(head), "\"real_time\"");
}

} // namespace
} // namespace layerline::openvino

layerline::Format layerline::openVinoJsonFormat()
{
    return {openvino::description, openvino::isReportJson, makeReaderOf<WholeReader<openvino::readReportJson>>};
}
