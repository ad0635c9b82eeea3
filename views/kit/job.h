#pragma once

#include <functional>
#include <memory>
#include <stop_token>

class QString;
class QWidget;

namespace layerline {

// One kind of work that runs off the UI thread, of which only the newest answer matters. `work` takes a stop token and
// must own all that it reads; `done` gets its result on the UI thread, unless the job was cancelled or destroyed.
class Job
{
public:
    Job();
    Job(const Job &) = delete;
    ~Job() { cancel(); }

    // The question has changed: stops whatever is running.
    template <typename Work, typename Done>
    void start(Work work, Done done)
    {
        cancel();
        refresh(std::move(work), std::move(done));
    }

    // Only the data has grown: lets what is running finish, so that a stream of snapshots cannot starve it.
    template <typename Work, typename Done>
    void refresh(Work work, Done done)
    {
        enqueue([work = std::move(work), done = std::move(done)](const std::stop_token &stop) -> Delivery {
            auto result = std::make_shared<decltype(work(stop))>(work(stop));
            return [done, result] { done(std::move(*result)); };
        });
    }

    void cancel();
    bool isRunning() const;
    // Whether any job has yet to deliver: the window is not ready for a screenshot.
    static bool anyRunning();

private:
    using Delivery = std::function<void()>;
    using Task = std::function<Delivery(const std::stop_token &)>;
    struct State;

    void enqueue(Task task);
    static void launch(const std::shared_ptr<State> &state);

    std::shared_ptr<State> m_state;
};

// Runs `work` off the UI thread. Until it returns the window is painted but takes no input.
void waitForWork(QWidget &window, const QString &label, const std::function<void()> &work);

} // namespace layerline
