#pragma once

// What every command does with the terminal.

#include "decoder/io/reader.h"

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

// Columns as wide as their widest cell. Cells are made printable.
class TextTable
{
public:
    enum class Align : std::uint8_t { Left, Right };
    struct Heading {
        std::string title;
        Align align = Align::Right;
    };

    explicit TextTable(const std::vector<Heading> &headings);
    void addRow(const std::vector<std::string> &cells);
    void print() const;

private:
    std::vector<Align> m_alignments;
    std::vector<std::vector<std::string>> m_rows;
};

} // namespace layerline
