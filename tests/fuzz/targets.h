#pragma once

#include "decoder/io/reader.h"

#include <map>

namespace layerline::test {

// Takes any bytes. A crash, a sanitizer's report or an exception is a finding.
using FuzzTarget = void (*)(Bytes input);

// By name, which is also that of the folder in inputs/ that holds its seeds and past findings.
std::map<std::string, FuzzTarget> &fuzzTargets();

// At namespace scope: `const bool isAdded = addFuzzTargets({{"name", run}});`
bool addFuzzTargets(std::map<std::string, FuzzTarget> targets);

// Does to a trace what the window and the commands would.
void exercise(const TracePtr &trace);

} // namespace layerline::test
