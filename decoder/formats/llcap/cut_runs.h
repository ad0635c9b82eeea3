#pragma once

#include "model/base/bytes.h"

#include <optional>

namespace layerline::llcap {

namespace proto {
class Data;
}

// A workload execution takes 260 bytes of a stream, and five small numbers say the same. Stored as those, it need not
// be decompressed. docs/llcap.md describes them.

// Sets all but the stream, so that restoreRuns() gives `packets` again once the filter is undone.
void cutRuns(Bytes packets, proto::Data &stored);
// It refers to the content or to `room`. Empty if the numbers do not fit the content.
std::optional<Bytes> restoreRuns(const proto::Data &stored, Buffer &room);
std::uint64_t bytesOfCutRuns(const proto::Data &stored);

} // namespace layerline::llcap
