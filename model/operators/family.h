#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace layerline {

// What an operator is, whichever framework spelt it: "CONV_2D", "Conv" and "Convolution2d" are one family.
class Family
{
public:
    enum class Trait : std::uint8_t { Weighted, Known, Incidental, None };

    explicit Family(std::string_view type);

    // Its spellings are all known, so another such family is surely something else.
    bool isKnown() const;
    // A runtime keeps exactly one layer for each of these operators.
    bool isWeighted() const;
    // It only moves or converts data, and runtimes add and remove such layers as they see fit.
    bool isIncidental() const;
    bool isActivation() const { return m_name == "activation"; }
    bool isNormalisation() const { return m_name == "batchnormalization"; }
    bool isCopy() const { return m_name == "copy"; }
    bool isConstant() const { return m_name == "constant"; }
    const std::string &name() const { return m_name; }

    bool operator==(const Family &) const = default;
    bool operator<(const Family &other) const { return m_name < other.m_name; }

private:
    std::string m_name;
    Trait m_trait = Trait::None;
};

} // namespace layerline
