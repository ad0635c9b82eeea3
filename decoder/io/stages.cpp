#include "decoder/io/stages.h"

#include <condition_variable>
#include <deque>
#include <future>
#include <utility>

namespace layerline {

namespace {

class StepQueue
{
public:
    void push(Step step)
    {
        std::unique_lock lock(m_mutex);
        // Waking a thread takes long, so the producer sleeps until there is room for several.
        if (m_steps.size() == mostWaitingSteps)
            m_hasRoom.wait(lock, [&] { return m_steps.size() <= mostWaitingSteps / 2 || m_isAbandoned; });
        if (!m_isAbandoned)
            m_steps.push_back(std::move(step));
        lock.unlock();
        m_hasStep.notify_one();
    }

    Step pop()
    {
        std::unique_lock lock(m_mutex);
        m_hasStep.wait(lock, [&] { return !m_steps.empty(); });
        Step step = std::move(m_steps.front());
        m_steps.pop_front();
        if (m_steps.size() == mostWaitingSteps / 2)
            m_hasRoom.notify_one();
        return step;
    }

    void abandon()
    {
        const std::scoped_lock lock(m_mutex);
        m_isAbandoned = true;
        m_hasRoom.notify_one();
    }

private:
    std::mutex m_mutex;
    std::condition_variable m_hasRoom;
    std::condition_variable m_hasStep;
    std::deque<Step> m_steps;
    bool m_isAbandoned = false;
};

} // namespace

void runInTwoStages(std::stop_source &stop, const std::function<void(const Later &)> &produce)
{
    const auto runUnlessStopped = [&](const Step &step) {
        if (!stop.stop_requested())
            step();
    };
    StepQueue queue;
    const std::stop_callback onStop(stop.get_token(), [&] { queue.abandon(); });
    // With the default policy it is deferred if no thread can be had.
    std::future<void> producer = std::async([&] {
        try {
            produce([&](Step step) { queue.push(std::move(step)); });
            queue.push([&] { stop.request_stop(); });
        } catch (...) {
            queue.push([thrown = std::current_exception()] { std::rethrow_exception(thrown); });
        }
    });
    if (producer.wait_for(std::chrono::seconds(0)) == std::future_status::deferred)
        return produce(runUnlessStopped);
    try {
        while (!stop.stop_requested())
            queue.pop()();
    } catch (...) {
        stop.request_stop();
        throw;
    }
}

} // namespace layerline
