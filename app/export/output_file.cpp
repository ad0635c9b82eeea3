#include "app/export/output_file.h"

#include "decoder/formats/llcap/blocks.h"
#include "model/base/parsing.h"
#include "model/platform/files.h"

#include <absl/strings/match.h>
#include <fmt/format.h>

#include <cstring>
#include <fstream>
#include <random>

namespace layerline {
namespace {

namespace fs = std::filesystem;

// By how each of our writers starts, which no release may change. Any picture passes for a screenshot.
bool isOurOutput(std::string_view extension, std::string_view head)
{
    struct Sign {
        std::string_view extension;
        std::string_view start;
        std::string_view soonAfter;
    };
    constexpr std::array<Sign, 9> signs{{
        {".pftrace", "\x0a\x07\x50\x01\x68\x01\xb8\x05\x01"},
        {".json", "{\"displayTimeUnit\":\"ns\",\"traceEvents\":[\n"},
        {".csv", "network,layer,name,backend,op,"},
        {".csv", "name,base_name,status,"},
        {".svg", "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<svg ", " role=\"img\" aria-label="},
        {".html", "<!DOCTYPE html>\n", " · Layerline</title>"},
        {".md", "<!-- Written by Layerline -->\n"},
        {".llcap", llcap::fileMagic},
        {".png", "\x89PNG"},
    }};
    return std::ranges::any_of(signs, [&](const Sign &sign) {
        return sign.extension == extension && head.starts_with(sign.start) && contains(head, sign.soonAfter);
    });
}

bool hasExtension(const fs::path &path, std::string_view extension)
{
    return absl::EqualsIgnoreCase(path.extension().string(), std::string(extension));
}

fs::path followed(const fs::path &path)
{
    std::error_code error;
    const fs::path target = fs::canonical(path, error);
    return error ? path : target;
}

} // namespace

tl::unexpected<Refusal> cannotWrite(const fs::path &path)
{
    return refuse(path, fmt::format("Cannot write it: {}. Check the folder and its free space.", std::strerror(errno)));
}

Status checkOutput(const fs::path &path, std::string_view extension, Paths inputs)
{
    std::error_code ignored;
    const auto keep = [&](std::string_view why) { return refuse(path, fmt::format("{}. Choose another name.", why)); };
    if (std::ranges::any_of(inputs, [&](const fs::path &input) { return fs::equivalent(path, input, ignored); }))
        return keep("This is the file being read");
    if (!hasExtension(path, extension))
        return refuse(path, fmt::format("This is to be a {0} file. Choose a name that ends in {0}.", extension));
    const fs::file_status status = fs::status(path, ignored);
    if (!fs::exists(status))
        return {};
    if (!fs::is_regular_file(status))
        return keep("This is not an ordinary file");
    // Root may write anything, and a rename asks only the folder.
    if ((status.permissions() & fs::perms::owner_write) == fs::perms::none || !mayReadAndWrite(path))
        return keep("This file is read-only");
    if (isLocked(path))
        return keep("Another Layerline is recording to this file");
    std::string head(8192, '\0');
    head.resize(std::ifstream(path, std::ios::binary).read(head.data(), std::ssize(head)).gcount());
    if (fs::file_size(path, ignored) != 0 && !isOurOutput(extension, head))
        return keep("Layerline did not write this file, and will not replace it");
    return {};
}

Status moveIntoPlace(const fs::path &from, const fs::path &path)
{
    const fs::path target = followed(path);
    const std::string old = target.string() + ".old";
    std::error_code isAbsent;
    const bool keepsOld = fs::file_size(target, isAbsent) > 0 && !isAbsent && hasExtension(path, ".llcap");
    if (!isAbsent)
        fs::permissions(from, fs::status(target, isAbsent).permissions(), isAbsent);
    if (keepsOld && std::rename(target.c_str(), old.c_str()) != 0)
        return cannotWrite(old);
    const Status status = std::rename(from.c_str(), target.c_str()) == 0 ? Status() : cannotWrite(path);
    if (!status && keepsOld)
        std::rename(old.c_str(), target.c_str());
    return status;
}

Status writeAtomically(const fs::path &path, std::string_view extension, Paths inputs,
                       const std::function<Status(std::ostream &)> &write)
{
    if (Status status = checkOutput(path, extension, inputs); !status)
        return status;
    const fs::path folder = "." / followed(path).parent_path();
    const fs::path part = folder / fmt::format(".layerline-{:08x}.part", std::random_device()());
    UnnamedFile file(part);
    if (!file.isOpen())
        return cannotWrite(path);

    const Status status = write(file.stream()).and_then([&]() -> Status {
        if (!file.giveName())
            return cannotWrite(path);
        // Again, since writing takes time.
        return checkOutput(path, extension, inputs).and_then([&] { return moveIntoPlace(part, path); });
    });
    std::error_code wasMoved;
    fs::remove(part, wasMoved);
    return status;
}

} // namespace layerline
