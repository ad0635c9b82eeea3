#include "app/export/output_file.h"

#include "decoder/loader.h"

#include <fmt/core.h>

#include <fcntl.h>
#include <fstream>
#include <random>
#include <unistd.h>

namespace layerline {
namespace {

class TemporaryFile
{
public:
    explicit TemporaryFile(const std::filesystem::path &beside)
        : path(beside.parent_path() / fmt::format(".layerline-{:08x}.part", std::random_device()())),
          descriptor(::open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666))
    {
    }
    TemporaryFile(const TemporaryFile &) = delete;
    ~TemporaryFile()
    {
        if (descriptor >= 0) {
            ::close(descriptor);
            ::unlink(path.c_str());
        }
    }

    const std::filesystem::path path;
    const int descriptor;
};

} // namespace

Refusal cannotWrite(const std::filesystem::path &path)
{
    return aboutFile(path, {fmt::format("Cannot write it: {}. Check the folder and its free space.",
                                        std::generic_category().message(errno))});
}

Status checkOrdinary(const std::filesystem::path &path)
{
    std::error_code ignored;
    if (std::filesystem::exists(path, ignored) && !std::filesystem::is_regular_file(path, ignored))
        return tl::unexpected(aboutFile(path, {"This is not an ordinary file. Choose another name."}));
    return {};
}

Status checkNotAmong(const std::filesystem::path &path, std::span<const std::filesystem::path> inputs)
{
    std::error_code ignored;
    for (const std::filesystem::path &input : inputs) {
        if (std::filesystem::equivalent(path, input, ignored))
            return tl::unexpected(aboutFile(path, {"This is the file being read. Choose another name."}));
    }
    return {};
}

Status writeAtomically(const std::filesystem::path &path, std::span<const std::filesystem::path> inputs,
                       const std::function<Status(std::ostream &)> &write)
try {
    std::error_code ignored;
    if (Status status = checkNotAmong(path, inputs).and_then([&] { return checkOrdinary(path); }); !status)
        return status;

    // What is replaced keeps its permissions, and a link keeps pointing at it.
    const bool replaces = std::filesystem::exists(path, ignored);
    const std::filesystem::path target = replaces ? std::filesystem::canonical(path, ignored) : path;
    const TemporaryFile temporary(target);
    if (temporary.descriptor < 0)
        return tl::unexpected(cannotWrite(path));
    std::ofstream out(temporary.path, std::ios::binary);
    if (replaces)
        std::filesystem::permissions(temporary.path, std::filesystem::status(target, ignored).permissions(), ignored);
    if (Status status = write(out); !status)
        return status;
    if (!out.flush() || ::fsync(temporary.descriptor) != 0 || ::rename(temporary.path.c_str(), target.c_str()) != 0)
        return tl::unexpected(cannotWrite(path));
    return {};
} catch (const std::bad_alloc &) {
    return tl::unexpected(aboutFile(path, {"Memory ran out while it was written. Free some and try again."}));
}

} // namespace layerline
