#pragma once

#include "app/commands/console.h"

#include <functional>

namespace layerline {

struct WindowOptions {
    std::optional<std::filesystem::path> file;
    std::optional<std::filesystem::path> model;
    std::optional<std::filesystem::path> systemTrace;
    std::optional<std::filesystem::path> baseline;
    std::optional<std::filesystem::path> trend;
    std::optional<std::string> connect;
    std::optional<std::filesystem::path> screenshot;
    std::optional<std::pair<int, int>> size;
    std::optional<std::string> selectLayer;
    std::optional<std::string> inferenceSpan;
    std::optional<std::uint32_t> selectInference;
    std::optional<std::string> panel;
    std::optional<std::string> theme;
};

// Runs the subcommand that the arguments name, or `openWindow` if they name none.
ExitCode runCommandLine(int argc, const char *const *argv,
                        const std::function<ExitCode(const WindowOptions &)> &openWindow);

} // namespace layerline
