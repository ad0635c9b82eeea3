#pragma once

#include "decoder/io/reader.h"
#include "model/document/document.h"

namespace layerline {

// What a command line says of a document.
struct DocumentRequest {
    std::filesystem::path file;
    std::optional<std::filesystem::path> model;
    std::uint32_t skip = 0;
    std::optional<std::string> inferenceSpan;
    std::optional<std::filesystem::path> systemTrace;
};

// Without the model.
Result<Document> makeDocument(const TracePtr &trace, const DocumentRequest &request);
// Shows progress and problems on standard error. A model that does not fit is a refusal.
Result<Document> openDocument(const DocumentRequest &request);

} // namespace layerline
