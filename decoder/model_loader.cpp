#include "decoder/model_loader.h"

#include "decoder/formats/formats.h"
#include "decoder/io/file_source.h"
#include "decoder/model_files/node_list.h"
#include "decoder/text/text_readers.h"
#include "model/base/parsing.h"
#include "model/platform/page_advice.h"

#include <absl/strings/ascii.h>
#include <fmt/format.h>

namespace layerline {
namespace {

// Neither FlatBuffers nor protobuf can address more. Larger models keep their weights after this part, or beside it.
constexpr std::size_t maxModelBytes = (std::size_t{1} << 31) - 2;

bool hasModelExtension(const std::filesystem::path &path)
{
    const bool isCompressed = path.extension() == ".gz" || path.extension() == ".zst";
    return isOneOf(absl::AsciiStrToLower((isCompressed ? path.stem() : path).extension().string()),
                   {".tflite", ".lite", ".onnx"});
}

Result<ModelFile> readFile(const std::filesystem::path &path)
{
    const Result<std::unique_ptr<FileSource>> source = FileSource::open(path);
    if (!source)
        return tl::unexpected(source.error());
    Bytes block = (*source)->next();
    const bool isCompanion = companionFormatOf(block).has_value();
    if (!isCompanion && !isTflite(block) && !mayBeOnnx(block) && !(*source)->failure())
        return readModel(block);

    std::vector<std::uint8_t> content;
    std::error_code error;
    if (const std::uintmax_t size = std::filesystem::file_size(path, error); !error)
        reserveLarge(content, std::min<std::uintmax_t>(size, maxModelBytes));
    for (; !block.empty() && content.size() < maxModelBytes; block = (*source)->next()) {
        block = block.first(std::min(block.size(), maxModelBytes - content.size()));
        content.insert(content.end(), block.begin(), block.end());
        if (isCompanion && content.size() > maxHeldTextBytes)
            return refuse(
                fmt::format("A graph file cannot pass {} MiB. Choose a smaller one.", maxHeldTextBytes >> 20));
    }
    if (const auto &failure = (*source)->failure())
        return refuse(failure->message + " Copy the file again.");
    if (content.size() == maxModelBytes && !isTflite(content))
        return refuse("An ONNX model cannot pass 2 GiB. Save it with its weights as external data.");
    return readModel(content);
}

} // namespace

Result<ModelFile> readModel(Bytes content)
{
    if (asText(content).starts_with("version https://git-lfs"))
        return refuse("This is a Git LFS pointer, not the model. Run git lfs pull.");
    if (const std::optional<CompanionFormat> companion = companionFormatOf(content))
        return companion->read(asText(content));
    if (!isTflite(content) && !mayBeOnnx(content))
        return refuse("This is not a model. Choose a .tflite or an .onnx file, TensorRT's layer information, "
                      "OpenVINO's execution graph or Vela's summary.");
    try {
        return isTflite(content) ? readTflite(content) : readOnnx(content);
    } catch (const models::ModelTooLarge &) {
        return refuse("The model's names and shapes pass the limit of 1 GiB. Choose a smaller one.");
    }
}

Result<ModelFile> loadModel(const std::filesystem::path &path)
{
    Result<ModelFile> model = readFile(path);
    if (!model)
        return refuse(path, model.error().message);
    model->name = path.filename();
    return model;
}

bool isModelFile(const std::filesystem::path &path)
{
    // A pipe can be read only once.
    if (std::error_code ignored; hasModelExtension(path) || !std::filesystem::is_regular_file(path, ignored))
        return hasModelExtension(path);
    const Result<std::unique_ptr<FileSource>> source = FileSource::open(path);
    return source && companionFormatOf((*source)->next());
}

std::vector<std::filesystem::path> modelsBeside(const std::filesystem::path &capture)
{
    namespace fs = std::filesystem;
    std::vector<fs::path> found;
    std::error_code error;
    for (fs::directory_iterator entry(capture.has_parent_path() ? capture.parent_path() : ".", error);
         !error && entry != fs::directory_iterator(); entry.increment(error)) {
        if (std::error_code ignored;
            entry->is_regular_file(ignored) && (hasModelExtension(entry->path()) ||
                                                isOneOf(entry->path().extension().string(), {".json", ".xml", ".csv"})))
            found.push_back(entry->path());
    }
    const std::string own = capture.filename();
    std::ranges::sort(found, {}, [&](const fs::path &path) {
        const std::string name = path.filename();
        return std::pair(own.begin() - std::ranges::mismatch(own, name).in1, name);
    });
    constexpr std::size_t mostOpened = 16;
    std::size_t opened = 0;
    std::erase_if(found, [&](const fs::path &path) {
        return !hasModelExtension(path) && (++opened > mostOpened || !isModelFile(path));
    });
    return found;
}

} // namespace layerline
