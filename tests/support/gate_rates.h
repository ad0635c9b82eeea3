#pragma once

#include "model/compare/side.h"

#include <random>

// How often the gate is wrong, on sides drawn from real or simulated runs.
namespace layerline::test {

// The first network of each file.
Side sideOfFolder(const std::filesystem::path &folder);

struct GateRates {
    double flagged = 0; // A layer is called slower or faster, or --fail-over 10 fails.
    double failed = 0;
    double found = 0; // It fails, and the layer is called slower.

    // Draws sides of `count` runs. With no `changed`, both come from `base`, share no run, and the new one is
    // `planted`.
    static GateRates of(const Side &base, const Side *changed, std::size_t count, std::string_view layer = {},
                        const std::function<void(Side &)> &planted = {});
};

// Of one layer, or of all.
void slowDown(Side &side, double ratio, std::optional<LayerId> layer = {});

} // namespace layerline::test
