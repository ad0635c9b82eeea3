#include "views/kit/job.h"

#include "model/platform/this_process.h"

#include <QCoreApplication>
#include <QProgressDialog>
#include <QThreadPool>

#include <utility>

namespace layerline {
namespace {

int runningJobs = 0; // Touched only on the UI thread, as is a job's state.

} // namespace

struct Job::State {
    std::stop_source stop;
    bool isRunning = false;
    Task next;
};

Job::Job() : m_state(std::make_shared<State>()) {}

void Job::cancel()
{
    m_state->stop.request_stop();
    m_state = std::make_shared<State>();
}

bool Job::isRunning() const
{
    return m_state->isRunning;
}

bool Job::anyRunning()
{
    return runningJobs > 0;
}

void Job::enqueue(Task task)
{
    m_state->next = std::move(task);
    if (!m_state->isRunning)
        launch(m_state);
}

void Job::launch(const std::shared_ptr<State> &state)
{
    // A long job, such as loading a file, must not keep the quick ones waiting on a machine with few cores.
    constexpr int fewestThreads = 6;
    QThreadPool &pool = *QThreadPool::globalInstance();
    pool.setMaxThreadCount(std::max(pool.maxThreadCount(), fewestThreads));

    state->isRunning = true;
    ++runningJobs;
    pool.start([state, task = std::exchange(state->next, {}), stop = state->stop.get_token(),
                application = QCoreApplication::instance()] {
        // Jobs yield to painting, to the relay, and to an application that is being profiled on this machine.
        lowerPriority();
        const Delivery deliver = task(stop);
        QMetaObject::invokeMethod(application, [state, deliver] {
            state->isRunning = false;
            if (!state->stop.stop_requested())
                deliver();
            if (state->next && !state->isRunning && !state->stop.stop_requested())
                launch(state);
            --runningJobs;
        });
    });
}

void waitForWork(QWidget &window, const QString &label, const std::function<void()> &work)
{
    QProgressDialog progress(label, {}, 0, 0, &window);
    progress.setMinimumDuration(400);
    progress.setValue(0);

    Job job;
    job.start(
        [&](const std::stop_token &) {
            work();
            return true;
        },
        [](bool) {});
    while (job.isRunning())
        QCoreApplication::processEvents(QEventLoop::ExcludeUserInputEvents | QEventLoop::WaitForMoreEvents);
}

} // namespace layerline
