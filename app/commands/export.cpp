#include "app/commands/export.h"

#include "decoder/export/chrome_writer.h"
#include "decoder/export/perfetto_writer.h"
#include "decoder/loader.h"
#include "decoder/output_file.h"

#include <fmt/format.h>

#include <strings.h>

namespace layerline {
namespace {

template <void (*Write)(const Trace &, std::ostream &)>
Status writeWholeTrace(const ExportSource &source, std::ostream &output)
{
    Write(source.trace, output);
    return {};
}

constexpr std::array formats{
    ExportFormat{".pftrace", "Perfetto trace", writeWholeTrace<exports::writePerfetto>},
    ExportFormat{".json", "Chrome trace JSON", writeWholeTrace<exports::writeChromeJson>},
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

Status exportTo(const std::filesystem::path &output, const ExportFormat &format, const ExportSource &source)
{
    return writeAtomically(output, source.files, [&](std::ostream &stream) { return format.write(source, stream); });
}

ExitCode runExport(const ExportOptions &options)
{
    const Result<const ExportFormat *> format = exportFormatOf(options.output);
    if (!format)
        return fail(format.error());
    const Result<TracePtr> trace = loadForCommand(options.file);
    if (!trace)
        return fail(trace.error());
    const Status status = exportTo(options.output, **format, {**trace, {options.file}});
    return status ? ExitCode::Done : fail(status.error());
}

} // namespace layerline
