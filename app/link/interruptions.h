#pragma once

namespace layerline::relay {

// From now on the signal is counted, and interrupts poll(), instead of ending the program.
void countAsInterruption(int signal);
// Signals in quick succession count once: `timeout` and its like send one to the process and one to its group.
int interruptionCount();

} // namespace layerline::relay
