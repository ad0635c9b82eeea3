#pragma once

// benchmark_model's operator profile, in each of its forms.

#include <string>
#include <vector>

namespace layerline::test {

struct LiteRtRow {
    std::string type;
    std::string name;
    double microseconds = 0; // Of one call.
    double calls = 1;        // In one inference.
};
using LiteRtRows = std::vector<LiteRtRow>;

enum class LiteRtLayout { Text, OldText, Csv, OldCsv };

LiteRtRow liteRtKernel(const std::string &kernel, int number, double microseconds, double calls = 1);

// The three tables of a subgraph, and the lines after them.
std::string liteRtBlock(const LiteRtRows &rows, LiteRtLayout layout = LiteRtLayout::Text, int inferences = 50);
// A whole run around those blocks: 3 inferences to warm up, then 50 of 10.1 ms each.
std::string liteRtLog(const std::string &blocks, const std::string &delegateLines = "");
// Of 50 inferences.
std::string liteRtMessage(const LiteRtRows &rows, const LiteRtRows &insideDelegates = {});

} // namespace layerline::test
