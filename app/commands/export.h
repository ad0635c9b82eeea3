#pragma once

#include "app/commands/console.h"
#include "app/document/open.h"

#include <ostream>
#include <stop_token>

namespace layerline {

struct Comparison;

struct ExportOptions {
    DocumentRequest document;
    std::filesystem::path output;
};

struct ExportSource {
    Document document;
    std::vector<std::filesystem::path> files = document.files(); // In use, and so never replaced.
    std::shared_ptr<const Comparison> comparison;                // For the report.
    std::vector<Mark> marks;
};

struct ExportFormat {
    std::string_view extension;
    std::string_view title;
    Status (*write)(const ExportSource &source, std::ostream &output, const std::stop_token &stop);
    bool copiesStream = false; // It is made from the capture's file, not from the trace.
};

std::span<const ExportFormat> exportFormats();
// By its extension, in any case.
Result<const ExportFormat *> exportFormatOf(const std::filesystem::path &output);
// `output` then holds either what it did or the whole export. Stopping is refused like any other failure.
Status exportTo(const std::filesystem::path &output, const ExportFormat &format, const ExportSource &source,
                const std::stop_token &stop = {});

ExitCode runExport(const ExportOptions &options);

} // namespace layerline
