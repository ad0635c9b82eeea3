#pragma once

namespace layerline {

// From now on the signal is counted, and interrupts poll(), instead of ending the program.
void countAsInterruption(int signal);
// Counts every request to end, and lets writes fail that would otherwise end the program.
void surviveSignals();
// Signals in quick succession count once: `timeout` and its like send one to the process and one to its group.
int interruptionCount();

} // namespace layerline
