#pragma once

// The system's part in slow inferences: a lost CPU, a slower clock or core, and heat.

#include "model/analysis/explanation.h"
#include "model/analysis/findings.h"

namespace layerline {

// Moves what the machine caused out of the layers and the gap.
void splitOffMachine(Explanation &found, const Trace &trace, const InferenceSplitter &splitter,
                     const InferenceTimes &times, const UsualTimes &usual);

// Set if the machine explains most of why it was slow.
std::optional<Cause> machineCauseOf(const Explanation &found);

std::string describePreemption(const Trace &trace, const Explanation &found);
std::string describeSlowClock(const Trace &trace, const Explanation &found);

std::vector<Finding> findInMachine(const Summary &summary);

} // namespace layerline
