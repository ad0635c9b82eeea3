#pragma once

#include "model/base/types.h"
#include "model/nnapi/names.h"

#include <map>

namespace layerline::nnapi {

struct CallSpan {
    TimeRange time;
    ProcessId process{};
    TrackId thread{};
    std::size_t position = 0; // In the caller's list; it grows from one call to the next.
};

// One call to compute, which is then both `first` and `last`, or a start and its wait.
struct CallPair {
    CallSpan first;
    CallSpan last;

    TimeRange time() const { return first.time.united(last.time); }
};

// Marks do not say which event a wait is for. It is taken to be the oldest that its thread started, or else the oldest
// of its process.
class ExecutionFinder
{
public:
    // Takes calls in time order, and returns the execution that this one completes.
    std::optional<CallPair> add(Call call, const CallSpan &span);
    std::size_t unfinishedCount() const { return m_byProcess.size(); }

private:
    std::map<std::pair<ProcessId, std::size_t>, CallSpan> m_byProcess;
    std::map<std::pair<TrackId, std::size_t>, CallSpan> m_byThread;
};

} // namespace layerline::nnapi
