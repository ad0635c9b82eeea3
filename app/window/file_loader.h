#pragma once

#include "decoder/io/reader.h"
#include "model/trace/mailbox.h"
#include "views/kit/job.h"

#include <QObject>
#include <QTimer>

#include <atomic>
#include <filesystem>

namespace layerline {

// Reads a file off the UI thread and passes on its snapshots, which it looks for between events.
class FileLoader : public QObject
{
    Q_OBJECT

public:
    FileLoader();
    ~FileLoader() override { abandon(); }

    void load(const std::filesystem::path &path);
    // Keeps what has been read.
    void cancel();
    // Nothing more is heard of the file.
    void abandon();
    bool isLoading() const { return m_job.isRunning(); }

signals:
    void snapshotReady(const layerline::TracePtr &snapshot);
    void progressed(std::optional<double> fraction);
    void finished();
    void refused(const layerline::Refusal &refusal);

private:
    struct Shared {
        Mailbox mailbox;
        std::atomic<std::optional<float>> fraction;
        std::stop_source stop;
    };

    std::shared_ptr<Shared> m_shared = std::make_shared<Shared>();
    QTimer m_poll;
    Job m_job;
};

} // namespace layerline
