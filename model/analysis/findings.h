#pragma once

#include "model/base/text.h"
#include "model/statistics/costs.h"

namespace layerline {

// Kinds are part of `summary --json`.
namespace finding {
constexpr std::string_view hotLayers = "hot-layers";
constexpr std::string_view warmUp = "warm-up";
constexpr std::string_view referenceBackend = "reference-backend";
constexpr std::string_view fallback = "fallback";
constexpr std::string_view backendCopies = "backend-copies";
constexpr std::string_view conversions = "conversions";
constexpr std::string_view launchTimes = "launch-times";
constexpr std::string_view profilingCost = "profiling-cost";
constexpr std::string_view gaps = "gaps";
constexpr std::string_view speedChange = "speed-change";
constexpr std::string_view outliers = "outliers";
constexpr std::string_view preempted = "preempted";
constexpr std::string_view frequency = "frequency";
constexpr std::string_view unrelatedClocks = "unrelated-clocks";
constexpr std::string_view lowRate = "low-rate";
constexpr std::string_view criticalPath = "critical-path";
} // namespace finding

// Its texts hold names from the trace as they are.
struct Finding {
    std::string_view kind;
    NetworkId network{};
    std::string headline;
    std::string evidence;
    std::string advice;      // What to try next.
    Nanoseconds atStake = 0; // Over all the inferences that were counted.
    std::vector<LayerId> layers;
    std::optional<InferenceRange> inferences;
    CostUnit unit = CostUnit::Time; // Of `atStake`.

    std::string stake() const { return atStake == 0 ? "–" : formatCost(atStake, unit); }
    std::string message() const { return headline + ". " + evidence; }
};

struct Summary;

// From the rest of the summary: where a typical inference's time goes, and how inferences differ.
std::vector<Finding> findInLayers(const Summary &summary);
std::vector<Finding> findInLatencies(const Summary &summary);

} // namespace layerline
