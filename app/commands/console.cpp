#include "app/commands/console.h"

#include "decoder/loader.h"
#include "model/base/text.h"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <iostream>
#include <unistd.h>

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
    if (isatty(STDERR_FILENO)) {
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

TextTable::TextTable(const std::vector<Heading> &headings) : m_rows(1)
{
    for (const Heading &heading : headings) {
        m_alignments.push_back(heading.align);
        m_rows.front().push_back(heading.title);
    }
}

void TextTable::addRow(const std::vector<std::string> &cells)
{
    std::vector<std::string> &row = m_rows.emplace_back(m_alignments.size());
    std::ranges::transform(cells | std::views::take(row.size()), row.begin(), printable);
}

void TextTable::print() const
{
    // One very long name pushes only its own row out of line.
    constexpr std::size_t widestColumn = 60;
    std::vector<std::size_t> widths(m_alignments.size());
    for (const auto &row : m_rows) {
        for (std::size_t column = 0; column < row.size(); ++column)
            widths[column] = std::max(widths[column], std::min(terminalWidth(row[column]), widestColumn));
    }
    for (const auto &row : m_rows) {
        std::string line;
        for (std::size_t column = 0; column < row.size(); ++column) {
            const std::string padding(widths[column] - std::min(widths[column], terminalWidth(row[column])), ' ');
            line += "  " + (m_alignments[column] == Align::Left ? row[column] + padding : padding + row[column]);
        }
        std::cout << line.erase(line.find_last_not_of(' ') + 1) << '\n';
    }
}

} // namespace layerline
