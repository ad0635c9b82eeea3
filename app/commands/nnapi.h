#pragma once

#include "app/commands/console.h"

namespace layerline {

struct NnapiOptions {
    std::filesystem::path file;
    bool json = false;
    bool aosp = false;
};

ExitCode runNnapi(const NnapiOptions &options);

} // namespace layerline
