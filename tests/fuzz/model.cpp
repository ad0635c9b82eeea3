#include "targets.h"

#include "decoder/loader.h"
#include "decoder/models/model_loader.h"
#include "model/operators/attach.h"

namespace layerline::test {
namespace {

void readModelFile(Bytes input)
{
    const Result<ModelFile> model = readModel(input);
    if (!model)
        return;
    static const TracePtr example = *loadFile(SOURCE_DIR "/resources/example.bin.zst");
    if (const auto attachment = Attachment::make(*example, *model))
        exercise(attachment->applyTo(*example));
}

const bool isAdded = addFuzzTargets({{"model", readModelFile}});

} // namespace
} // namespace layerline::test
