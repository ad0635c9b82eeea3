#include "app/commands/export.h"

#include "app/export/llcap_writer.h"
#include "app/export/output_file.h"
#include "app/export/plan.h"
#include "app/export/report.h"
#include "decoder/loader.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <strings.h>

namespace layerline {
namespace {

template <void (*Write)(const Trace &, std::ostream &)>
Status writeWholeTrace(const ExportSource &source, std::ostream &output, const std::stop_token &)
{
    Write(*source.document.trace(), output);
    return {};
}

template <void (*Write)(std::ostream &, const Report &)>
Status writeReport(const ExportSource &source, std::ostream &output, const std::stop_token &stop)
{
    const Report report{source.document, summarise(source.document, stop), source.comparison, source.marks};
    if (!stop.stop_requested())
        Write(output, report);
    return {};
}

Status writeRecording(const ExportSource &source, std::ostream &output, const std::stop_token &)
{
    std::error_code ignored;
    if (!source.document.file || !std::filesystem::is_regular_file(*source.document.file, ignored))
        return refuse("An .llcap file is made by reading the capture's file again. Save the capture as a file first.");
    return llcap::writeRecording(*source.document.file, output);
}

constexpr std::array formats{
    ExportFormat{".pftrace", "Perfetto trace", writeWholeTrace<exports::writePerfetto>},
    ExportFormat{".json", "Chrome trace", writeWholeTrace<exports::writeChromeJson>},
    ExportFormat{".csv", "Layer table", writeReport<writeLayerCsv>},
    ExportFormat{".svg", "Graph", writeReport<writeGraphSvg>},
    ExportFormat{".html", "Report", writeReport<writeHtmlReport>},
    ExportFormat{".llcap", "Layerline recording", writeRecording, true},
};

// Fails once a stop is requested, which every writer takes as its cue to give up.
class StoppableBuffer : public std::streambuf
{
public:
    StoppableBuffer(std::ostream &target, std::stop_token stop) : m_target(target), m_stop(std::move(stop)) {}

protected:
    std::streamsize xsputn(const char *text, std::streamsize size) override
    {
        return !m_stop.stop_requested() && m_target.write(text, size) ? size : 0;
    }

    int_type overflow(int_type byte) override
    {
        const char character = traits_type::to_char_type(byte);
        return xsputn(&character, 1) == 1 ? byte : traits_type::eof();
    }

private:
    std::ostream &m_target;
    std::stop_token m_stop;
};

} // namespace

std::span<const ExportFormat> exportFormats()
{
    return formats;
}

Result<const ExportFormat *> exportFormatOf(const std::filesystem::path &output)
{
    std::vector<std::string> choices;
    for (const ExportFormat &format : formats) {
        if (strcasecmp(output.extension().c_str(), std::string(format.extension).c_str()) == 0)
            return &format;
        choices.push_back(fmt::format("{} ({})", format.extension, format.title));
    }
    return tl::unexpected(aboutFile(
        output, {fmt::format("The extension does not say what to write. Use one of {}.", fmt::join(choices, ", "))}));
}

Status exportTo(const std::filesystem::path &output, const ExportFormat &format, const ExportSource &source,
                const std::stop_token &stop)
{
    return writeAtomically(output, format.extension, source.files, [&](std::ostream &file) -> Status {
        StoppableBuffer buffer(file, stop);
        std::ostream stream(&buffer);
        const Status status = format.write(source, stream, stop);
        return stop.stop_requested() ? tl::unexpected(aboutFile(output, {"The export was cancelled."})) : status;
    });
}

ExitCode runExport(const ExportOptions &options)
{
    const Result<const ExportFormat *> format = exportFormatOf(options.output);
    if (!format)
        return fail(format.error());
    // A pipe can be read only once, so its stream is copied without being loaded.
    if (std::error_code ignored;
        (*format)->copiesStream && !std::filesystem::is_regular_file(options.document.file, ignored)) {
        const Status status = writeAtomically(options.output, (*format)->extension, {},
                                              std::bind_front(llcap::writeRecording, options.document.file));
        return status ? ExitCode::Done : fail(status.error());
    }
    const Status status = openDocument(options.document).and_then([&](const Document &document) {
        return exportTo(options.output, **format, {document});
    });
    return status ? ExitCode::Done : fail(status.error());
}

} // namespace layerline
