#pragma once

#include "model/compare/trend.h"
#include "model/compare/verdict.h"

#include <ostream>

// Reports of a comparison or a trend: HTML in full, and Markdown short enough for a pull request.
namespace layerline {

struct ChangeReport {
    std::string baseName;
    std::string changedName;
    BuildComparison comparison;
    std::optional<Gate> gate;

    // The gate's result, and the networks that only one side has.
    std::vector<std::string> remarks() const;
};

void writeChangeHtml(std::ostream &out, const ChangeReport &report);
void writeChangeMarkdown(std::ostream &out, const ChangeReport &report);
void writeComparisonSection(std::ostream &out, const ComparisonPtr &comparison);

void writeTrendHtml(std::ostream &out, std::span<const Trend> trends);
void writeTrendMarkdown(std::ostream &out, std::span<const Trend> trends);

} // namespace layerline
