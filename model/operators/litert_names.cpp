#include "model/operators/litert_names.h"

#include "model/base/parsing.h"

#include <absl/strings/ascii.h>
#include <fmt/format.h>

namespace layerline {
namespace {

// "torch.nn.modules.linear.Linear_w2" is "Linear_w2", but "layers.3.Attention" stays.
std::string_view withoutPackage(std::string_view scope)
{
    const std::string_view last = scope.substr(scope.rfind('.') + 1);
    const auto isIndex = [](char dot, char next) { return dot == '.' && absl::ascii_isdigit(next); };
    const bool isClass = std::ranges::count(scope, '.') >= 2 && !last.empty() && absl::ascii_isupper(last[0]) &&
                         std::ranges::adjacent_find(scope, isIndex) == scope.end();
    return isClass ? last : scope;
}

// A converter joins the paths of all the operations that it fused with semicolons.
std::string pathOfTensor(std::string_view tensor)
{
    std::string_view first;
    while (first.empty() && !tensor.empty())
        first = takeUntil(tensor, ";");
    std::string path;
    while (!first.empty()) {
        if (const std::string_view scope = withoutPackage(takeUntil(first, "/")); !scope.empty())
            path.append(path.empty() ? "" : "/").append(scope);
    }
    return path;
}

} // namespace

void nameLiteRtOperator(Layer &layer, std::string_view tensor, std::string_view type,
                        std::optional<std::uint32_t> index)
{
    constexpr std::size_t longest = 80;
    const std::string path = pathOfTensor(tensor);
    std::string_view end = path;
    while (end.size() > longest && contains(end, "/"))
        takeUntil(end, "/");
    layer.module = moduleOfPath(path);
    layer.name = !end.empty() ? std::string(end) : index ? fmt::format("{}:{}", type, *index) : std::string(type);
}

} // namespace layerline
