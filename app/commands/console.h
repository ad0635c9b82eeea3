#pragma once

// What every command does with the terminal.

#include "decoder/io/reader.h"
#include "model/tables/table.h"

#include <nlohmann/json_fwd.hpp>

#include <filesystem>

namespace layerline {

enum class ExitCode : std::uint8_t { Done = 0, LimitExceeded = 1, Refused = 2 };

// Prints the refusal to standard error.
ExitCode fail(const Refusal &refusal);
void printProblems(const std::filesystem::path &file, std::span<const Problem> problems);

// Loads a capture, showing progress when standard error is a terminal, and prints its problems there.
Result<TracePtr> loadForCommand(const std::filesystem::path &file);

// Text that is not UTF-8 is replaced, so that the output always is JSON.
void printJson(const nlohmann::ordered_json &document);

// Columns are as wide as their widest cell, and cells are made printable.
void printTable(const Table &table);

} // namespace layerline
