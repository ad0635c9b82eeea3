#include "app/commands/console.h"

#include "decoder/loader.h"
#include "model/base/text.h"
#include "model/platform/this_process.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <iostream>

namespace layerline {

ExitCode fail(const Refusal &refusal)
{
    std::cerr << "layerline: " << printable(refusal.message) << '\n';
    return ExitCode::Refused;
}

void printProblems(const std::filesystem::path &file, std::span<const Problem> problems)
{
    for (const Problem &found : problems) {
        std::cerr << printable(fmt::format("layerline: {}: {}{}{}: {}", file.string(), found.kind,
                                           found.offset ? fmt::format(" at byte {}", *found.offset) : "",
                                           found.count > 1 ? fmt::format(" ({} times)", found.count) : "",
                                           found.message))
                  << '\n';
    }
}

Result<TracePtr> loadForCommand(const std::filesystem::path &file)
{
    LoadOptions options;
    std::optional<int> shownPercent;
    if (isErrorOutputATerminal()) {
        options.onProgress = [&](std::optional<double> fraction) {
            const int percent = static_cast<int>(fraction.value_or(0) * 100);
            if (fraction && percent < 100 && shownPercent != percent)
                std::cerr << fmt::format("\rReading {}%", shownPercent.emplace(percent));
        };
    }
    Result<TracePtr> trace = loadFile(file, options);
    if (shownPercent)
        std::cerr << "\r\x1b[K";
    if (trace)
        printProblems(file, (*trace)->problems);
    return trace;
}

void printJson(const nlohmann::ordered_json &document)
{
    std::cout << document.dump(1, ' ', true, nlohmann::ordered_json::error_handler_t::replace) << '\n';
}

void printTable(const Table &table)
{
    // Text that is longer loses its middle. JSON and CSV have all of it.
    constexpr std::size_t widestColumn = 64;
    std::vector<std::string> lines(table.rowCount + 1);
    for (const TableColumn &column : table.columns) {
        std::vector<std::string> cells{column.title};
        for (std::size_t row = 0; row < table.rowCount; ++row)
            cells.push_back(shortened(printable(column.text(row)), widestColumn));
        const std::size_t width = terminalWidth(std::ranges::max(cells, {}, terminalWidth));
        for (std::size_t line = 0; line < lines.size(); ++line) {
            const std::string padding(width - terminalWidth(cells[line]), ' ');
            lines[line] += "  " + (column.isNumber() ? padding + cells[line] : cells[line] + padding);
        }
    }
    for (std::string &line : lines)
        std::cout << line.erase(line.find_last_not_of(' ') + 1) << '\n';
}

} // namespace layerline
