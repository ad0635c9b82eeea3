#include "app/document/builds.h"

#include "decoder/loader.h"
#include "decoder/model_loader.h"
#include "model/platform/files.h"

#include <fmt/format.h>

#include <set>

namespace layerline {
namespace {

namespace fs = std::filesystem;

std::vector<fs::path> entriesOf(const fs::path &folder, fs::file_type type)
{
    std::vector<fs::path> found;
    std::error_code error;
    for (fs::directory_iterator entry(folder, error); !error && entry != fs::directory_iterator();
         entry.increment(error)) {
        if (std::error_code ignored; entry->status(ignored).type() == type &&
                                     !entry->path().filename().string().starts_with('.') && !isModelFile(entry->path()))
            found.push_back(entry->path());
    }
    std::ranges::sort(found, isInNaturalOrder);
    return found;
}

} // namespace

std::vector<fs::path> runsIn(const fs::path &path)
{
    std::error_code ignored;
    return fs::is_directory(path, ignored) ? entriesOf(path, fs::file_type::regular) : std::vector{path};
}

std::vector<fs::path> buildsIn(const fs::path &folder)
{
    const std::vector<fs::path> folders = entriesOf(folder, fs::file_type::directory);
    return folders.empty() ? runsIn(folder) : folders;
}

std::string folderName(const fs::path &folder)
{
    return (folder / "").parent_path().filename();
}

void nameByWhatDiffers(std::span<Build> builds)
{
    const auto lastPart = [](const Build &build) { return folderName(build.name); };
    const auto parts = builds | std::views::transform(lastPart);
    if (std::set(parts.begin(), parts.end()).size() < builds.size())
        return;
    for (Build &build : builds)
        build.name = lastPart(build);
}

Result<Build> BuildOpener::open(const fs::path &path)
{
    Build build{.name = path.string()};
    std::vector<Refusal> leftOut;
    for (const fs::path &file : runsIn(path)) {
        m_files.push_back(file);
        if (const Status status = add(build, file); !status)
            leftOut.push_back(status.error());
    }
    if (!build.first)
        return leftOut.empty() ? refuse(path, "The folder holds no files. Put a file for each run in it.")
                               : tl::unexpected(leftOut.front());
    for (const Refusal &refusal : leftOut)
        onLeftOut({refusal.message + " This run is left out."});
    return build;
}

Status BuildOpener::add(Build &build, const fs::path &file)
{
    Result<Document> run = load(file).and_then([&](const TracePtr &trace) {
        return makeDocument(trace, {.file = file, .skip = skip, .inferenceSpan = inferenceSpan});
    });
    if (!run)
        return tl::unexpected(run.error());
    const Trace &trace = *run->recorded();
    const auto hasCosts = [&](NetworkId id) {
        return !trace[id].graph->hasTimeline || !spanRows(trace[id], run->rangeOf(id)).empty();
    };
    if (std::ranges::none_of(trace.networkIds(), hasCosts)) {
        return refuse(file, skip > 0 && !trace.networks.empty()
                                ? fmt::format("No inference is left after the first {}. Lower --skip.", skip)
                                : "It holds no inference or layer to compare. Record while a network runs.");
    }
    if (model) {
        const Result<Attachment> attachment = Attachment::make(trace, *model, Attachment::Origin::AnyBuild);
        if (attachment)
            run->setModel(std::make_shared<AttachedModel>(AttachedModel{model->name, *attachment}));
        else
            m_misfit = aboutFile(model->name, attachment.error());
        m_hasFitted |= attachment.has_value();
    }
    const bool isFirst = !build.first;
    return build.add(*run) || isFirst ? Status() : refuse(file, "It holds no whole run of the folder's network.");
}

} // namespace layerline
