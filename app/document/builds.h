#pragma once

#include "app/document/open.h"
#include "model/compare/side.h"
#include "model/operators/model_file.h"

namespace layerline {

// A folder's files in order of their names, without models and hidden files. Any other path is itself.
std::vector<std::filesystem::path> runsIn(const std::filesystem::path &path);
// A folder's folders, or else its files, in order of the numbers in their names.
std::vector<std::filesystem::path> buildsIn(const std::filesystem::path &folder);

// Its last part, also where it ends in a slash.
std::string folderName(const std::filesystem::path &folder);

// Of paths: "nightly/1041" becomes "1041", and "1041/run.bin" stays whole if all builds end so.
void nameByWhatDiffers(std::span<Build> builds);

// Opens builds, each a file or a folder of repeated runs. A run that cannot be used costs only itself.
class BuildOpener
{
public:
    std::uint32_t skip = 0;
    std::optional<std::string> inferenceSpan;
    std::optional<ModelFile> model; // It describes the runs that it fits.
    std::function<Result<TracePtr>(const std::filesystem::path &)> load;
    std::function<void(const Refusal &)> onLeftOut;

    Result<Build> open(const std::filesystem::path &path);
    // Set if the model fitted no run.
    std::optional<Refusal> misfit() const { return m_hasFitted ? std::nullopt : m_misfit; }
    const std::vector<std::filesystem::path> &files() const { return m_files; }

private:
    Status add(Build &build, const std::filesystem::path &file);

    std::vector<std::filesystem::path> m_files;
    std::optional<Refusal> m_misfit;
    bool m_hasFitted = false;
};

} // namespace layerline
