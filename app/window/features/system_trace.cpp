#include "app/window/feature.h"
#include "decoder/loader.h"
#include "model/document/joining.h"
#include "views/kit/job.h"
#include "views/kit/strings.h"

#include <QAction>
#include <QFileDialog>

namespace layerline {
namespace {

// Lays a trace of the system beside the capture on show.
class SystemTraceFeature final : public Feature
{
public:
    explicit SystemTraceFeature(Shell &shell) : m_shell(shell), m_session(shell.session())
    {
        m_add = shell.addCommand(MenuName::File, tr("Add a s&ystem trace…"), {}, [this] { ask(); });
        m_add->setEnabled(false);
    }

    void start(const WindowOptions &options) override { m_wanted = options.systemTrace; }

    void fileLoaded() override
    {
        m_asRead = m_session.document->recorded();
        m_add->setEnabled(m_asRead->clock.likely.has_value());
        const QFileInfo kept(m_shell.isInteractive() ? choicesFor(m_shell)["systemTrace"].toString() : QString());
        const std::optional<std::filesystem::path> wanted = std::exchange(m_wanted, std::nullopt);
        // A file that was dropped with a capture of another kind was meant to be opened.
        if (std::exchange(m_wasDropped, false) && !m_asRead->clock.likely)
            m_shell.openAnother(*wanted);
        else if (wanted || kept.isFile())
            add(wanted.value_or(kept.filesystemFilePath()));
    }

    void captureClosing() override
    {
        m_asRead.reset();
        m_wanted.reset();
        m_wasDropped = false;
        m_add->setEnabled(false);
    }

    bool takeDroppedFile(const std::filesystem::path &path) override
    {
        const bool isLoading = m_shell.file() && !m_asRead;
        if (!(isLoading ? !m_wanted && !isSystemTraceFile(*m_shell.file()) : m_add->isEnabled()) ||
            !isSystemTraceFile(path))
            return false;
        m_wasDropped = isLoading;
        if (isLoading)
            m_wanted = path;
        else
            add(path);
        return true;
    }

private:
    void ask()
    {
        const QString path = QFileDialog::getOpenFileName(&m_shell.widget(), tr("Add a system trace"),
                                                          QString::fromStdString(m_shell.file()->parent_path()));
        if (!path.isEmpty())
            add(path.toStdString());
    }

    // At once, since what is restored or selected next belongs to the joined trace.
    void add(const std::filesystem::path &path)
    {
        Result<TracePtr> joined;
        waitForWork(m_shell.widget(), tr("Reading the system trace…"), [&, capture = m_asRead] {
            joined = loadFile(path).and_then([&](const TracePtr &system) {
                return joinSystemTrace(*capture, *system).map_error([&](const Refusal &refusal) {
                    return aboutFile(path, refusal);
                });
            });
        });
        if (joined) {
            m_session.replaceCapture(*joined, {}, path);
            m_shell.showBanner("system", {});
        } else if (m_shell.isInteractive()) {
            m_shell.showBanner("system", plain(joined.error().message), tr("Open it by itself"),
                               [this, path] { m_shell.openAnother(path); });
        } else {
            m_shell.fail(joined.error());
        }
    }

    Shell &m_shell;
    Session &m_session;
    QAction *m_add;
    TracePtr m_asRead;
    std::optional<std::filesystem::path> m_wanted; // Once the capture has been read.
    bool m_wasDropped = false;
};

} // namespace

std::unique_ptr<Feature> makeSystemTraceFeature(Shell &shell)
{
    return std::make_unique<SystemTraceFeature>(shell);
}

} // namespace layerline
