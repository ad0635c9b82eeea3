#include "app/window/feature.h"
#include "app/window/recent_files.h"

#include "views/kit/strings.h"

#include <QAction>
#include <QDateTime>
#include <QFileInfo>
#include <QFileSystemWatcher>
#include <QSettings>

namespace layerline {
namespace {

const QString choicesKey = "choicesByFile";

// Keeps what the user chose for a file: over a reload, and until the file is next opened.
class ResumingFeature final : public Feature
{
public:
    explicit ResumingFeature(Shell &shell) : m_shell(shell), m_session(shell.session())
    {
        m_reload = shell.addCommand(MenuName::File, tr("Re&load"), QKeySequence("F5"), [this] { reload(); });
        m_reload->setEnabled(false);
        connect(&m_watcher, &QFileSystemWatcher::fileChanged, this, [this] {
            if (const QFileInfo now(m_path); now.exists() && now.lastModified() != m_modified)
                m_shell.showBanner("reload", tr("The file has changed on disk."), tr("Reload"), [this] { reload(); });
        });
    }

    void fileLoaded() override
    {
        const QFileInfo file(*m_shell.file());
        if (!m_shell.isInteractive() || !file.isFile())
            return;
        m_path = file.absoluteFilePath();
        m_modified = file.lastModified();
        m_watcher.addPath(m_path);
        m_reload->setEnabled(true);
        restore(choicesFor(m_shell));
        if (const std::optional<Place> place = std::exchange(m_place, std::nullopt))
            goTo(*place);
    }

    void captureClosing() override
    {
        m_place.reset();
        if (m_path.isEmpty())
            return;
        QVariantMap byFile = m_shell.settings().value(choicesKey).toMap();
        byFile[m_path] = choices();
        const QStringList recent = recentFiles(m_shell.settings());
        byFile.removeIf([&](QVariantMap::iterator entry) { return !recent.contains(entry.key()); });
        m_shell.settings().setValue(choicesKey, byFile);
        m_watcher.removePath(std::exchange(m_path, {}));
        m_reload->setEnabled(false);
    }

private:
    // The selection, in terms that outlast a change of the file.
    struct Place {
        Selection selection;
        std::optional<std::string> layerName;
        TimeRange view;
    };

    QVariantMap choices() const
    {
        QVariantList marks;
        for (const Mark &mark : m_session.time.marks())
            marks << qlonglong{mark.time.begin} << qlonglong{mark.time.end} << QString::fromStdString(mark.name);
        const std::optional<RepeatedSpan> &step = m_session.document->inferenceSpan;
        const auto &system = m_session.document->systemTrace;
        const auto &model = m_session.document->model();
        return {{"model", model ? QFileInfo(model->file).absoluteFilePath() : QString()},
                {"systemTrace", system ? QFileInfo(*system).absoluteFilePath() : QString()},
                {"network", raw(m_session.selection->network.value_or(NetworkId{}))},
                {"leavesOutWarmUp", m_session.document->coverage.leavesOutWarmUp},
                {"budget", qlonglong{m_session.document->budget.value_or(0)}},
                {"inferenceSpan",
                 step ? QStringList{QString::fromStdString(step->pattern), QString::fromStdString(step->category)}
                      : QStringList()},
                {"marks", marks}};
    }

    // The file may hold another run by now, so nothing is taken on trust.
    void restore(const QVariantMap &chosen)
    {
        const Trace &trace = m_session.document.trace();
        if (const QFileInfo model(chosen["model"].toString()); model.isFile())
            m_shell.suggestModel(model.filesystemFilePath());
        if (const NetworkId network{chosen["network"].toUInt()};
            raw(network) > 0 && raw(network) < trace.networks.size())
            m_session.selection.selectNetwork(network);
        m_session.document.setLeavesOutWarmUp(chosen["leavesOutWarmUp"].toBool());
        const QVariantList marks = chosen["marks"].toList();
        for (qsizetype at = 0; at + 2 < marks.size(); at += 3) {
            if (const TimeRange mark{marks[at].toLongLong(), marks[at + 1].toLongLong()}; trace.extent.touches(mark))
                m_session.time.toggleMark(mark, marks[at + 2].toString().toStdString());
        }
        if (const Nanoseconds budget = chosen["budget"].toLongLong(); budget > 0)
            m_session.document.setBudget(budget);
    }

    void reload()
    {
        Place place{*m_session.selection, {}, m_session.time.visibleRange()};
        if (place.selection.layer)
            place.layerName = (*m_session.selection.network()->graph)[*place.selection.layer].name;
        m_shell.openFile(*m_shell.file());
        if (m_path.isEmpty())
            m_place = std::move(place);
    }

    void goTo(const Place &place)
    {
        SelectionState &selection = m_session.selection;
        if (!selection.network())
            return;
        if (place.selection.scope == Scope::Range)
            selection.selectRange(*place.selection.range);
        else if (place.selection.scope == Scope::Inference)
            selection.selectInference(*place.selection.inference);
        if (place.layerName) {
            const Graph &graph = *selection.network()->graph;
            const LayerId before = *place.selection.layer;
            const auto named = std::ranges::find(graph.layers, *place.layerName, &Layer::name);
            if (raw(before) < graph.layers.size() && graph[before].name == place.layerName)
                selection.selectLayer(before);
            else if (named != graph.layers.end())
                selection.selectLayer(toId<LayerId>(named - graph.layers.begin()));
        }
        if (m_session.document.trace().extent.touches(place.view))
            m_session.time.setVisibleRange(place.view);
    }

    Shell &m_shell;
    Session &m_session;
    QAction *m_reload;
    QFileSystemWatcher m_watcher;
    QString m_path; // Empty until a file has been read.
    QDateTime m_modified;
    std::optional<Place> m_place;
};

} // namespace

QVariantMap choicesFor(Shell &shell)
{
    return shell.settings().value(choicesKey).toMap().value(QFileInfo(*shell.file()).absoluteFilePath()).toMap();
}

std::unique_ptr<Feature> makeResumingFeature(Shell &shell)
{
    return std::make_unique<ResumingFeature>(shell);
}

} // namespace layerline
