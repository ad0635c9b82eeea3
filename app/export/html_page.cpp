#include "app/export/html_page.h"

#include "app/export/markup.h"

#include <absl/strings/str_replace.h>
#include <fmt/format.h>

namespace layerline::report {
namespace {

constexpr std::string_view styleSheet = R"(
:root { color-scheme: light; font: 14px/1.45 Inter, system-ui, sans-serif; color: @text; background: @window }
body { max-width: 1200px; margin: 0 auto; padding: 28px 20px; overflow-wrap: anywhere; font-variant-ligatures: none }
h1 { font-size: 24px; margin: 0 }
h2 { font-size: 18px; margin: 0 }
h3 { font-size: 11.5px; margin: 26px 0 8px; letter-spacing: .06em; text-transform: uppercase; color: @muted }
p { margin: 3px 0 }
section { background: @surface; border: 1px solid @line; border-radius: 10px; margin-top: 20px; padding: 22px 24px }
.muted { color: @muted }
.problem { border-left: 3px solid @warning; padding-left: 10px; margin-top: 10px }
.latency { margin-top: 12px; font-size: 22px; font-weight: 600 }
ol { list-style: none; margin: 0; padding: 0 }
li { display: grid; grid-template-columns: 70px 1fr; gap: 16px; padding: 8px 0; border-top: 1px solid @window }
li > b { text-align: right; color: @warning }
.row { display: flex; flex-wrap: wrap; gap: 0 30px; align-items: flex-start }
.row > div { min-width: 0; max-width: 100% }
.chart svg { max-width: 100%; height: auto }
.table { flex: 1 1 560px; overflow-x: auto }
.graph { overflow: auto; max-height: 1200px; border: 1px solid @line; border-radius: 8px }
svg { display: block }
table { border-collapse: collapse; width: 100%; font-size: 13px; font-variant-numeric: tabular-nums }
th { color: @muted; font-weight: 500 }
th, td { padding: 4px 7px; text-align: left; white-space: nowrap; border-bottom: 1px solid @window }
.number, .bar { text-align: right }
td:first-child { white-space: normal; min-width: 130px }
.bar { background: linear-gradient(90deg, @heat var(--w), transparent 0) 0 50% / 100% 70% no-repeat; width: 80px }
.slower { color: @warning; font-weight: 600 }
.faster { color: @better; font-weight: 600 }
@media print { :root { background: @surface } .graph { max-height: none } section { border: 0; padding: 0 } }
)";

std::string colouredStyleSheet()
{
    const Palette &of = palette;
    return absl::StrReplaceAll(std::string(styleSheet), {{"@text", hex(of.text)},
                                                         {"@window", hex(of.window)},
                                                         {"@muted", hex(of.mutedText)},
                                                         {"@surface", hex(of.surface)},
                                                         {"@line", hex(of.line)},
                                                         {"@warning", hex(of.warning)},
                                                         {"@heat", hex(of.heat(0.4))},
                                                         {"@better", hex(of.change(-1))}});
}

} // namespace

std::string tagged(std::string_view tag, std::string_view text, std::string_view attributes)
{
    return fmt::format("<{0}{1}>{2}</{0}>", tag, attributes, escaped(text));
}

void writeTable(std::ostream &out, const Table &table, const std::function<std::string_view(std::size_t)> &classOf)
{
    const auto alignment = [](const TableColumn &column) { return column.isNumber() ? R"( class="number")" : ""; };
    out << "<table>\n<tr>";
    for (const TableColumn &column : table.columns)
        out << tagged("th", column.title, alignment(column));
    const double largest = table.largestShare();
    for (std::size_t row = 0; row < table.rowCount; ++row) {
        out << "</tr>\n" << (classOf ? fmt::format("<tr class=\"{}\">", classOf(row)) : "<tr>");
        for (const TableColumn &column : table.columns) {
            out << tagged("td", column.text(row),
                          column.unit != Unit::Share
                              ? alignment(column)
                              : fmt::format(R"( class="bar" style="--w:{:.1f}%")",
                                            100 * std::get<double>(*column.exactCell(row)) / largest));
        }
    }
    out << "</tr>\n</table>";
}

void beginPage(std::ostream &out, std::string_view title, std::string_view subtitle)
{
    out << fmt::format(R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>{0} · Layerline</title>
<style>{1}</style>
</head>
<body>
<h1>{0}</h1>
<p class="muted">{2}</p>
)",
                       escaped(title), colouredStyleSheet(), escaped(subtitle));
}

void endPage(std::ostream &out)
{
    out << "</body>\n</html>\n";
}

} // namespace layerline::report
