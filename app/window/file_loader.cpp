#include "app/window/file_loader.h"

#include "decoder/loader.h"
#include "decoder/model_loader.h"
#include "model/operators/model_graph.h"

namespace layerline {

FileLoader::FileLoader()
{
    m_poll.setInterval(33);
    connect(&m_poll, &QTimer::timeout, this, [this] {
        emit progressed(m_shared->fraction.load());
        if (const TracePtr snapshot = m_shared->mailbox.take())
            emit snapshotReady(snapshot);
    });
}

void FileLoader::load(const std::filesystem::path &path)
{
    abandon();
    m_shared = std::make_shared<Shared>();
    m_poll.start();
    m_job.start(
        [path, shared = m_shared](const std::stop_token &) {
            if (isModelFile(path))
                return loadModel(path).map(traceOfModel);
            return loadFile(
                path, {.stop = shared->stop.get_token(),
                       .onProgress =
                           [&](std::optional<double> fraction) { shared->fraction = std::optional<float>(fraction); },
                       .onSnapshot = [&](TracePtr snapshot) { shared->mailbox.put(std::move(snapshot)); }});
        },
        [this](const Result<TracePtr> &trace) {
            m_poll.stop();
            m_shared->mailbox.take();
            if (!trace) {
                emit refused(trace.error());
                return;
            }
            emit snapshotReady(*trace);
            emit finished();
        });
}

void FileLoader::cancel()
{
    m_shared->stop.request_stop();
}

void FileLoader::abandon()
{
    cancel();
    m_poll.stop();
    m_job.cancel();
}

} // namespace layerline
