#pragma once

#include "decoder/armnn/abridged.h"

namespace layerline::llcap {

namespace proto {
class Data;
}

// A workload execution takes 260 bytes of a stream, and five small numbers say the same. Stored as those, it need not
// be decompressed. docs/llcap.md describes them.

// Sets all but the stream, so that `packets` can be restored once the filter is undone.
void cutRuns(Bytes packets, proto::Data &stored);
std::uint64_t bytesOfCutRuns(const proto::Data &stored);

class CutRunReader
{
public:
    // Valid as long as `stored`, and until the next call. Empty if the numbers do not fit the content.
    std::optional<armnn::Abridged> read(const proto::Data &stored);

private:
    std::vector<armnn::Abridged::Group> m_groups;
    std::vector<armnn::Digest::Run> m_runs;
};

} // namespace layerline::llcap
