#include "model/nnapi/mark_order.h"

#include "model/base/parsing.h"

namespace layerline::nnapi {
namespace {

constexpr std::string_view beginLabel = "begin ";
constexpr std::string_view endLabel = ", end ";

std::uint32_t numberAfter(std::string_view label, std::string_view text)
{
    const std::size_t at = text.find(label);
    return at == text.npos ? 0 : leadingNumber<std::uint32_t>(text.substr(at + label.size())).value_or(0);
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
