#pragma once

#include "model/trace/trace.h"

namespace layerline::test {

// Checks all that a view relies on in a snapshot: ids within their tables, times in order and within the extent, and
// every span in exactly one lane. Returns the first thing that is wrong, or nothing.
std::string findUnsoundness(const Trace &trace);

} // namespace layerline::test
