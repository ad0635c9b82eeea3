#pragma once

#include "app/commands/console.h"

#include <ostream>

namespace layerline {

struct ExportOptions {
    std::filesystem::path file;
    std::filesystem::path output;
};

struct ExportSource {
    const Trace &trace;
    std::vector<std::filesystem::path> files; // What it was read from, the capture first. They are never replaced.
};

struct ExportFormat {
    std::string_view extension;
    std::string_view title;
    Status (*write)(const ExportSource &source, std::ostream &output);
};

std::span<const ExportFormat> exportFormats();
// By its extension, in any case.
Result<const ExportFormat *> exportFormatOf(const std::filesystem::path &output);
// `output` then holds either what it did or the whole export.
Status exportTo(const std::filesystem::path &output, const ExportFormat &format, const ExportSource &source);

ExitCode runExport(const ExportOptions &options);

} // namespace layerline
