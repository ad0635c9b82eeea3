#include "app/export/markup.h"

#include "model/base/text.h"

#include <absl/strings/str_replace.h>
#include <fmt/format.h>

namespace layerline::report {
namespace {

// The reader's font is not known.
constexpr double widthOfALetter = 0.57;

std::string attributesOf(Canvas::Stroke stroke)
{
    constexpr std::array dashes{"", R"( stroke-dasharray="5 3")", R"( stroke-dasharray="1 2")"};
    return fmt::format(R"( stroke="{}" stroke-width="{}"{})", hex(stroke.colour), stroke.width,
                       dashes[raw(stroke.dash)]);
}

} // namespace

std::string hex(Rgb colour)
{
    return fmt::format("#{:06X}", colour);
}

std::string escaped(std::string_view text)
{
    // XML has no way to write the last two, which are not characters.
    return absl::StrReplaceAll(printable(text), {{"&", "&amp;"},
                                                 {"<", "&lt;"},
                                                 {">", "&gt;"},
                                                 {"\"", "&quot;"},
                                                 {"'", "&#39;"},
                                                 {"\xEF\xBF\xBE", "\\ufffe"},
                                                 {"\xEF\xBF\xBF", "\\uffff"}});
}

std::string Svg::element(std::string_view label) const
{
    return fmt::format(R"(<svg xmlns="http://www.w3.org/2000/svg" width="{0:.0f}" height="{1:.0f}" )"
                       R"(viewBox="0 0 {0:.0f} {1:.0f}" role="img" aria-label="{2}" )"
                       R"(font-family="Inter, Helvetica, Arial, sans-serif" font-size="11" )"
                       R"(style="font-variant-ligatures:none">)"
                       "\n{3}\n</svg>\n",
                       width, height, escaped(label), content);
}

void Svg::place(const Svg &other, LayoutPoint at)
{
    content += fmt::format("<g transform=\"translate({:.1f} {:.1f})\">\n{}</g>\n", at.x, at.y, other.content);
    width = std::max(width, at.x + other.width);
    height = std::max(height, at.y + other.height);
}

void Svg::path(std::string_view data, Stroke stroke)
{
    content += fmt::format("<path d=\"{}\" fill=\"none\"{}/>\n", data, attributesOf(stroke));
}

void Svg::label(LayoutPoint baseline, std::string_view text, std::string_view anchor, Rgb colour, Font font)
{
    content += fmt::format(
        R"(<text x="{:.1f}" y="{:.1f}" text-anchor="{}" fill="{}" font-size="{}"{} pointer-events="none">{}</text>)",
        baseline.x, baseline.y, anchor, hex(colour), font.pixels, font.isBold ? R"( font-weight="500")" : "",
        escaped(text));
}

void Svg::box(LayoutBox box, double radius, Rgb fill, std::optional<Stroke> outline, std::string_view title)
{
    content +=
        fmt::format(R"(<rect x="{:.1f}" y="{:.1f}" width="{:.1f}" height="{:.1f}" rx="{}" fill="{}"{}>{}</rect>)"
                    "\n",
                    box.x, box.y, box.width, box.height, radius, hex(fill), outline ? attributesOf(*outline) : "",
                    title.empty() ? "" : "<title>" + escaped(title) + "</title>");
}

void Svg::curve(std::span<const LayoutPoint> points, Stroke stroke)
{
    std::string data = fmt::format("M{:.1f} {:.1f}", points[0].x, points[0].y);
    for (std::size_t at = 1; at < points.size(); ++at) {
        data += fmt::format("C{0:.1f} {1:.1f} {2:.1f} {1:.1f} {2:.1f} {3:.1f}", points[at - 1].x,
                            (points[at - 1].y + points[at].y) / 2, points[at].x, points[at].y);
    }
    path(data, stroke);
}

void Svg::arrowhead(LayoutPoint tip, Rgb colour)
{
    content += fmt::format(R"(<path d="M{:.1f} {:.1f}l-3.5 -5h7z" fill="{}"/>)", tip.x, tip.y, hex(colour));
}

void Svg::text(LayoutBox box, std::string_view text, Font font, Rgb colour)
{
    const auto room = static_cast<std::size_t>(box.width / (widthOfALetter * font.pixels) + 0.01);
    label({box.x, box.y + box.height / 2 + 0.36 * font.pixels}, shortened(printable(text), room), "start", colour,
          font);
}

double Svg::widthOf(std::string_view text, Font font) const
{
    return static_cast<double>(terminalWidth(printable(text))) * widthOfALetter * font.pixels;
}

} // namespace layerline::report
