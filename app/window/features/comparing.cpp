#include "app/document/builds.h"
#include "app/export/change_reports.h"
#include "app/export/output_file.h"
#include "app/export/report.h"
#include "app/window/feature.h"
#include "decoder/loader.h"
#include "views/compare/compare_page.h"
#include "views/kit/strings.h"

#include <QFileDialog>
#include <QToolButton>

namespace layerline {
namespace {

constexpr const char *baselineBanner = "baseline";

using FileList = std::vector<std::filesystem::path>;

struct LoadedRuns {
    std::vector<TracePtr> runs;
    std::vector<std::pair<std::filesystem::path, Problem>> problems;
    std::vector<Refusal> refusals;

    static LoadedRuns of(const FileList &files, const std::stop_token &stop)
    {
        LoadedRuns loaded;
        for (const std::filesystem::path &file : files) {
            const Result<TracePtr> trace = loadFile(file, {.stop = stop});
            if (!trace) {
                loaded.refusals.push_back(trace.error());
                continue;
            }
            loaded.runs.push_back(*trace);
            for (const Problem &problem : (*trace)->problems)
                loaded.problems.emplace_back(file, problem);
        }
        return loaded;
    }
};

FileList runsAmong(const FileList &paths)
{
    FileList files;
    for (const std::filesystem::path &path : paths)
        std::ranges::copy(runsIn(path), std::back_inserter(files));
    return files;
}

// The Compare page, with the files of its sides and its commands.
class ComparingFeature : public Feature
{
public:
    // The window owns the baseline, since the page that reads it outlives this.
    explicit ComparingFeature(Shell &shell)
        : m_shell(shell),
          m_session(shell.session()),
          m_baseline(*new Baseline(m_session.owners(), &shell.widget())),
          m_page(new ComparePage(m_session.owners(), m_baseline))
    {
        shell.addPage(m_page);
        addCommands();
        connect(m_page, &ComparePage::sideClicked, this, &ComparingFeature::askForFiles);
        connect(m_page, &ComparePage::filesDropped, this, &ComparingFeature::openSide);
    }

    void start(const WindowOptions &options) override
    {
        if (options.baseline) {
            openSide(WhichSide::Base, {*options.baseline});
            if (const FileList runs = runsIn(*options.file); runs.size() > 1)
                loadRuns(WhichSide::Changed, {runs.begin() + 1, runs.end()}, folderName(*options.file));
        }
        m_leavesPageAlone = options.panel.has_value();
    }

    void fileLoaded() override
    {
        if (m_baseline.isSet())
            showPage();
    }

    void captureClosing() override
    {
        m_leavesPageAlone = false;
        m_jobs[raw(WhichSide::Changed)].cancel();
        m_files[raw(WhichSide::Changed)].clear();
    }

    bool wantsNextFile() const override { return m_baseline.waitsForAnother(); }

    void addToExport(ExportSource &source) const override
    {
        std::ranges::copy(m_files | std::views::join, std::back_inserter(source.files));
        source.comparison = m_baseline.comparison();
        // All of a report covers what its comparison does.
        if (source.comparison)
            source.document.coverage.ranges[source.comparison->changed.statistics.network] =
                source.comparison->changed.statistics.range;
    }

private:
    void addCommands()
    {
        const auto add = [this](const QString &text, const char *keys, std::function<void()> run) {
            return m_shell.addCommand(MenuName::Analyse, text, QKeySequence(keys), std::move(run));
        };
        startGroup(add(tr("Co&mpare"), "Shift+C", [this] { m_shell.bringForward(m_page); }));
        add(tr("Compare with a &baseline…"), "Ctrl+B", [this] { askForFiles(WhichSide::Base); });
        QAction *keep = add(tr("Make this &range or capture the baseline"), "B", [this] { keepAsBaseline(); });
        QAction *save = add(tr("&Export the differences…"), "", [this] { exportDifferences(); });
        QAction *stop = add(tr("&Stop comparing"), "Shift+B", [this] { stopComparing(); });
        QToolButton *stopTool = m_page->addTool("close", tr("Stop comparing"), [this] { stopComparing(); });
        const auto update = [this, keep, save, stop, stopTool] {
            keep->setEnabled(m_session.selection.network() &&
                             (m_session.document.trace().isComplete || m_session.document.isLive()));
            save->setEnabled(m_baseline.comparison() != nullptr);
            stop->setEnabled(m_baseline.isSet());
            stopTool->setVisible(m_baseline.isSet());
        };
        connect(&m_baseline, &Baseline::changed, this, update);
        connect(&m_session.selection, &SelectionState::changed, this, update);
        connect(&m_session.document, &OpenDocument::changed, this, update);
        update();
    }

    QString folderOnShow() const { return QString::fromStdString(m_shell.file().value_or("").parent_path()); }

    void askForFiles(WhichSide side)
    {
        FileList paths;
        for (const QString &path : QFileDialog::getOpenFileNames(
                 &m_shell.widget(), tr("Open a capture, or several runs of one build"), folderOnShow()))
            paths.emplace_back(path.toStdString());
        if (!paths.empty())
            openSide(side, paths);
    }

    // The first run of the new side is the capture on show.
    void openSide(WhichSide side, const FileList &paths)
    {
        FileList files = runsAmong(paths);
        if (files.empty())
            return m_shell.fail(
                aboutFile(paths.front(), {"The folder holds no files. Put a file for each run in it."}));
        if (side == WhichSide::Base) {
            stopComparing();
        } else {
            m_shell.openFile(files.front());
            if (m_shell.file() != files.front())
                return;
            files.erase(files.begin());
        }
        loadRuns(side, files, folderName(paths.size() == 1 ? paths.front() : paths.front().parent_path()));
    }

    void loadRuns(WhichSide side, const FileList &files, const std::string &name)
    {
        m_shell.showBanner(baselineBanner, tr("Loading %1…").arg(plain(name)), tr("Cancel"),
                           [this] { stopComparing(); });
        m_jobs[raw(side)].start(
            [files = m_files[raw(side)] = files](const std::stop_token &stop) { return LoadedRuns::of(files, stop); },
            [this, side, name](LoadedRuns loaded) { adopt(side, name, std::move(loaded)); });
    }

    void adopt(WhichSide side, const std::string &name, LoadedRuns loaded)
    {
        QStringList news;
        for (const Refusal &refusal : loaded.refusals)
            news << plain(refusal.message) + tr(" This run is left out.");
        for (const auto &[file, problem] : loaded.problems) {
            news << plain(file.filename().string() + ": " + problem.message);
            if (!m_shell.isInteractive())
                printProblems(file, std::span(&problem, 1));
        }
        if (side == WhichSide::Base && loaded.runs.empty()) {
            stopComparing();
            return m_shell.fail(loaded.refusals.front());
        }
        m_shell.showBanner(
            baselineBanner,
            news.mid(0, 3).join(' ') +
                (news.size() > 3 ? tr(" And %1.").arg(countText(news.size() - 3, "further problem")) : ""));
        if (side == WhichSide::Base)
            m_baseline.setRuns(std::move(loaded.runs), name);
        else
            m_baseline.setRepeats(std::move(loaded.runs), name);
        showPage();
    }

    void showPage()
    {
        if (!m_leavesPageAlone)
            m_shell.bringForward(m_page);
    }

    void keepAsBaseline()
    {
        stopComparing();
        std::optional<InferenceRange> range = m_session.selection->range;
        // Without a range, what has run so far is held against what runs from now on.
        if (!range && m_session.document.isLive())
            range = {m_session.document->rangeOf(*m_session.selection->network).first,
                     toId<InferenceId>(m_session.selection.network()->inferences.endRow())};
        m_files[raw(WhichSide::Base)] = {m_shell.file().value_or("")};
        m_baseline.keepSelected(range);
        showPage();
    }

    void stopComparing()
    {
        m_jobs[raw(WhichSide::Base)].cancel();
        m_files[raw(WhichSide::Base)].clear();
        m_baseline.clear();
        m_leavesPageAlone = false;
        m_shell.showBanner(baselineBanner, {});
    }

    void exportDifferences()
    {
        // Taken now, since a live capture goes on while the dialog is open.
        const ComparisonPtr comparison = m_baseline.comparison();
        const FileList inputs = m_shell.exportSource().files;
        const std::filesystem::path path =
            QFileDialog::getSaveFileName(&m_shell.widget(), tr("Export the differences"),
                                         QDir(folderOnShow()).filePath("differences.html"),
                                         tr("A report or a table (*.html *.md *.csv)"))
                .toStdString();
        if (path.empty())
            return;
        const auto nameOf = [](const Side &side) { return side.name.empty() ? side.size() : side.name; };
        const ChangeReport report{nameOf(comparison->base), nameOf(comparison->changed), {{comparison}}};
        const std::string extension =
            path.extension() == ".md" || path.extension() == ".csv" ? path.extension() : ".html";
        const Status written = writeAtomically(path, extension, inputs, [&](std::ostream &out) {
            if (extension == ".csv")
                writeComparisonCsv(out, comparison);
            else
                (extension == ".md" ? writeChangeMarkdown : writeChangeHtml)(out, report);
            return Status();
        });
        if (!written)
            m_shell.fail(written.error());
    }

    Shell &m_shell;
    Session &m_session;
    Baseline &m_baseline;
    ComparePage *m_page;
    bool m_leavesPageAlone = false;  // The command line has chosen one.
    std::array<FileList, 2> m_files; // By side, as is the next.
    std::array<Job, 2> m_jobs;
};

} // namespace

std::unique_ptr<Feature> makeComparingFeature(Shell &shell)
{
    return std::make_unique<ComparingFeature>(shell);
}

} // namespace layerline
