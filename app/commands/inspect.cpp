#include "app/commands/inspect.h"

#include "app/export/stream_text.h"
#include "decoder/armnn/stream_reader.h"
#include "decoder/loader.h"

#include <iostream>

namespace layerline {

ExitCode runDescribe(const std::filesystem::path &file)
{
    const Result<TracePtr> trace = loadForCommand(file);
    if (!trace)
        return fail(trace.error());
    if ((*trace)->format != armnn::formatName && (*trace)->facts.entities.empty())
        return fail(aboutFile(file, {"Only an Arm NN profiling stream has entities. Try `layerline summary`."}));
    armnn::describe(*trace, std::cout);
    return ExitCode::Done;
}

ExitCode runDump(const std::filesystem::path &file)
{
    const Result<std::vector<Problem>> problems =
        FileSource::open(file).and_then([](const auto &source) { return armnn::dump(*source, std::cout); });
    if (!problems)
        return fail(aboutFile(file, problems.error()));
    printProblems(file, *problems);
    return ExitCode::Done;
}

} // namespace layerline
