#pragma once

#include "model/trace/trace.h"

#include <mutex>
#include <utility>

namespace layerline {

// Hands snapshots from the thread that builds them to the one that shows them. A snapshot not yet taken is replaced.
class Mailbox
{
public:
    // Returns whether the box was empty, which is when the receiver needs waking.
    bool put(TracePtr snapshot) { return exchange(std::move(snapshot)) == nullptr; }
    TracePtr take() { return exchange(nullptr); }

private:
    // The old snapshot is freed by the caller, outside the lock.
    TracePtr exchange(TracePtr snapshot)
    {
        const std::scoped_lock lock(m_mutex);
        return std::exchange(m_snapshot, std::move(snapshot));
    }

    std::mutex m_mutex;
    TracePtr m_snapshot;
};

} // namespace layerline
