#pragma once

// What the report's writers share.

#include <string>
#include <string_view>

namespace layerline::report {

// The light palette of the window.
namespace colour {
constexpr std::string_view text = "#1C2430";
constexpr std::string_view muted = "#5B6675";
constexpr std::string_view line = "#D9DEE5";
constexpr std::string_view edge = "#8A96A8";
constexpr std::string_view accent = "#0B63CE";
constexpr std::string_view warning = "#B3420A";

} // namespace colour

// From 0, hardly any time, to 1, the most.
std::string heatColour(double level);

// Text that is not UTF-8 has its bytes outside ASCII spelled out.
std::string asUtf8(std::string_view text);
// For the content of an element or a quoted attribute, in XML or HTML.
std::string escaped(std::string_view text);

} // namespace layerline::report
