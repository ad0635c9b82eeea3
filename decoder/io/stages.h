#pragma once

#include <functional>
#include <stop_token>

namespace layerline {

using Step = std::function<void()>;
using Later = std::function<void(Step)>;

inline void atOnce(const Step &step)
{
    step();
}

constexpr std::size_t mostWaitingSteps = 8;

// Runs `produce` on a second thread, and on this one the steps that it hands over, in order. After a step that requests
// `stop` or throws, no other runs, and `produce` should return soon. What it throws comes out in its turn.
void runInTwoStages(std::stop_source &stop, const std::function<void(const Later &)> &produce);

} // namespace layerline
