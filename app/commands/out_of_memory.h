#pragma once

namespace layerline {

// From now on a failed allocation ends the program with a message.
void exitWhenOutOfMemory();

} // namespace layerline
