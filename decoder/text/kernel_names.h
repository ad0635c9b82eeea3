#pragma once

#include <string_view>

namespace layerline {

// What the name of a kernel of XNNPACK, or of LiteRT's GPU delegate, tells.
struct KernelFacts {
    std::string_view operatorType; // The type that the model has for it, if it always stands for one operator.
    std::string_view precision;
    bool isDepthwise = false;
    bool isConversion = false;

    static KernelFacts of(std::string_view kernel);
};

} // namespace layerline
