#include "model/nnapi/mark_order.h"

#include <charconv>

namespace layerline::nnapi {
namespace {

constexpr std::string_view beginLabel = "begin ";
constexpr std::string_view endLabel = ", end ";

std::uint32_t numberAfter(std::string_view label, std::string_view text)
{
    std::uint32_t number = 0;
    if (const std::size_t at = text.find(label); at != text.npos)
        std::from_chars(text.data() + at + label.size(), text.data() + text.size(), number);
    return number;
}

} // namespace

std::string MarkOrder::text() const
{
    return std::string(beginLabel).append(std::to_string(atBegin)).append(endLabel).append(std::to_string(atEnd));
}

MarkOrder MarkOrder::parse(std::string_view text)
{
    return {numberAfter(beginLabel, text), numberAfter(endLabel, text)};
}

} // namespace layerline::nnapi
