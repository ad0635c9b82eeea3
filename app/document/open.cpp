#include "app/document/open.h"

#include "app/commands/console.h"
#include "decoder/loader.h"
#include "decoder/model_loader.h"
#include "model/document/joining.h"

#include <fmt/format.h>

namespace layerline {

namespace {

Result<TracePtr> join(const Trace &capture, const std::filesystem::path &file)
{
    return loadForCommand(file).and_then([&](const TracePtr &system) {
        return joinSystemTrace(capture, *system).map_error([&](const Refusal &refusal) {
            return aboutFile(file, refusal);
        });
    });
}

} // namespace

Result<Document> makeDocument(const TracePtr &trace, const DocumentRequest &request)
{
    if (request.skip > 0 && !trace->capabilities().hasTimeline)
        return refuse(request.file, "It holds only averages, from which no inference can be left out. Drop --skip.");
    Document document(trace);
    document.file = request.file;
    document.systemTrace = request.systemTrace;
    document.coverage.skip = request.skip;
    if (!request.inferenceSpan)
        return document;
    document.inferenceSpan = RepeatedSpan::named(*trace, *request.inferenceSpan);
    if (!document.inferenceSpan) {
        return refuse(request.file,
                      trace->capabilities().hasLayers
                          ? "Its runtime has marked the inferences. Drop --inference-span."
                          : fmt::format("No finished span is named \"{}\". `layerline summary --top 0` lists them.",
                                        *request.inferenceSpan));
    }
    document.setRecorded(document.inferenceSpan->asInferencesOf(*trace));
    return document;
}

Result<Document> openDocument(const DocumentRequest &request)
{
    // The model first, so that a mistake in its name does not cost the reading of a long capture.
    const Result<ModelFile> model = request.model ? loadModel(*request.model) : ModelFile();
    Result<Document> document = model.and_then([&](const ModelFile &) { return loadForCommand(request.file); })
                                    .and_then([&](const TracePtr &trace) {
                                        return request.systemTrace ? join(*trace, *request.systemTrace) : trace;
                                    })
                                    .and_then([&](const TracePtr &trace) { return makeDocument(trace, request); });
    if (document && request.model) {
        const Result<Attachment> attachment = Attachment::make(*document->recorded(), *model);
        if (!attachment)
            return tl::unexpected(aboutFile(*request.model, attachment.error()));
        document->setModel(std::make_shared<AttachedModel>(AttachedModel{*request.model, *attachment}));
    }
    return document;
}

} // namespace layerline
