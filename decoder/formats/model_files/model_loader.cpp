#include "decoder/formats/model_files/model_loader.h"

#include "decoder/formats/model_files/onnx.h"
#include "decoder/formats/model_files/tflite.h"
#include "decoder/io/file_source.h"
#include "decoder/loader.h"
#include "model/base/parsing.h"

#include <absl/strings/ascii.h>

namespace layerline {
namespace {

// Neither FlatBuffers nor protobuf can address more. Larger models keep their weights after this part, or beside it.
constexpr std::size_t maxModelBytes = (std::size_t{1} << 31) - 2;

Result<ModelFile> readFile(const std::filesystem::path &path)
try {
    const Result<std::unique_ptr<FileSource>> source = FileSource::open(path);
    if (!source)
        return tl::unexpected(source.error());
    Bytes block = (*source)->next();
    if (!models::isTflite(block) && !models::mayBeOnnx(block) && !(*source)->failure())
        return readModel(block);

    std::vector<std::uint8_t> content;
    std::error_code error;
    if (const std::uintmax_t size = std::filesystem::file_size(path, error); !error)
        content.reserve(std::min<std::uintmax_t>(size, maxModelBytes));
    for (; !block.empty() && content.size() < maxModelBytes; block = (*source)->next()) {
        block = block.first(std::min(block.size(), maxModelBytes - content.size()));
        content.insert(content.end(), block.begin(), block.end());
    }
    if (const auto &failure = (*source)->failure())
        return refuse(failure->message + " Copy the file again.");
    if (content.size() == maxModelBytes && !models::isTflite(content))
        return refuse("An ONNX model cannot pass 2 GiB. Save it with its weights as external data.");
    return readModel(content);
} catch (const std::bad_alloc &) {
    return refuse("Memory ran out while reading the model. Close other programs, and try again.");
}

} // namespace

Result<ModelFile> readModel(Bytes content)
{
    if (asText(content).starts_with("version https://git-lfs"))
        return refuse("This is a Git LFS pointer, not the model. Run git lfs pull.");
    if (!models::isTflite(content) && !models::mayBeOnnx(content))
        return refuse("This is not a model. Choose a .tflite or an .onnx file.");
    try {
        return models::isTflite(content) ? models::readTflite(content) : models::readOnnx(content);
    } catch (const models::ModelTooLarge &limit) {
        return refuse(limit.what());
    }
}

Result<ModelFile> loadModel(const std::filesystem::path &path)
{
    Result<ModelFile> model = readFile(path);
    if (!model)
        return tl::unexpected(aboutFile(path, model.error()));
    model->name = path.filename();
    return model;
}

bool hasModelExtension(const std::filesystem::path &path)
{
    const bool isCompressed = path.extension() == ".gz" || path.extension() == ".zst";
    return isOneOf(absl::AsciiStrToLower((isCompressed ? path.stem() : path).extension().string()),
                   {".tflite", ".lite", ".onnx"});
}

std::vector<std::filesystem::path> modelsBeside(const std::filesystem::path &capture)
{
    namespace fs = std::filesystem;
    std::vector<fs::path> found;
    std::error_code error;
    for (fs::directory_iterator entry(capture.has_parent_path() ? capture.parent_path() : ".", error);
         !error && entry != fs::directory_iterator(); entry.increment(error)) {
        if (std::error_code ignored; hasModelExtension(entry->path()) && entry->is_regular_file(ignored))
            found.push_back(entry->path());
    }
    const std::string own = capture.filename();
    std::ranges::sort(found, {}, [&](const fs::path &path) {
        const std::string name = path.filename();
        return std::pair(own.begin() - std::ranges::mismatch(own, name).in1, name);
    });
    return found;
}

} // namespace layerline
