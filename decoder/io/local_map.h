#pragma once

#include <absl/hash/hash.h>

#include <unordered_map>

namespace layerline {

// For a table that is destroyed if memory runs out while it is filled: a reader's local variable, or one that a
// constructor fills. Abseil's tables are unsound once they have failed to grow, even for their destructor. They may be
// members of a reader, which the loader abandons in that case.
template <typename Key, typename Value>
using LocalMap = std::unordered_map<Key, Value, absl::Hash<Key>>;

} // namespace layerline
