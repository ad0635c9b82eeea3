#include "app/window/feature.h"

#include "app/export/output_file.h"
#include "app/export/report.h"
#include "app/window/file_loader.h"
#include "views/analysis/comparison_panel.h"
#include "views/analysis/findings_panel.h"
#include "views/analysis/heat_map_panel.h"
#include "views/analysis/why_slow_panel.h"
#include "views/kit/strings.h"

#include <QAction>
#include <QFileDialog>
#include <QMenu>
#include <QToolButton>

namespace layerline {
namespace {

constexpr const char *baselineBanner = "baseline";

QAction *addCommand(Shell &shell, const QString &text, const char *keys, std::function<void()> run)
{
    return shell.addCommand(MenuName::Analyse, text, QKeySequence(keys), std::move(run));
}

void addTab(Shell &shell, Panel *panel, const QString &command, const char *keys)
{
    shell.addTab(panel);
    addCommand(shell, command, keys, [&shell, panel] { shell.bringForward(panel); });
}

// Findings, Why slow, the heat map and Compare, with their commands.
class AnalysisFeature : public Feature
{
public:
    // The window owns the insights and the baseline, since the panels that read them outlive this.
    explicit AnalysisFeature(Shell &shell)
        : m_shell(shell),
          m_session(shell.session()),
          m_insights(*new Insights(m_session.owners(), &shell.widget())),
          m_baseline(*new Baseline(m_session.owners(), &shell.widget())),
          m_comparisonPanel(new ComparisonPanel(m_session.owners(), m_baseline))
    {
        auto *whySlow = new WhySlowPanel(m_session.owners(), m_insights);
        addTab(shell, new FindingsPanel(m_session.owners()), tr("&Findings"), "I");
        addTab(shell, whySlow, tr("Wh&y slow"), "Y");
        addTab(shell, new HeatMapPanel(m_session.owners()), tr("&Heat map"), "H");
        addTab(shell, m_comparisonPanel, tr("Co&mpare"), "Shift+C");
        addInsightCommands(whySlow);
        addComparisonCommands();

        connect(&m_loader, &FileLoader::snapshotReady, this, [this](TracePtr trace) { m_loaded = std::move(trace); });
        connect(&m_loader, &FileLoader::finished, this, &AnalysisFeature::adoptLoadedBaseline);
        connect(&m_loader, &FileLoader::refused, this, [this](const Refusal &refusal) {
            stopComparing();
            m_shell.fail(refusal);
        });
    }

    void start(const WindowOptions &options) override
    {
        if (options.baseline)
            openBaseline(*options.baseline);
        m_leavesTabAlone = options.panel.has_value();
    }

    void fileLoaded() override
    {
        if (m_baseline.isSet())
            showComparison();
    }

    void captureClosing() override { m_leavesTabAlone = false; }

    bool wantsNextFile() const override { return m_baseline.is(m_session.document->recorded()); }

    void addToExport(ExportSource &source) const override
    {
        if (!m_baselineFile.empty())
            source.files.push_back(m_baselineFile);
        // All of a report covers what its comparison does.
        if ((source.comparison = m_baseline.comparison()))
            source.document.coverage.ranges[source.comparison->changed.statistics.network] =
                source.comparison->changed.statistics.range;
    }

private:
    QAction *addGroupStart(const QString &text, const char *keys, std::function<void()> run)
    {
        QAction *action = addCommand(m_shell, text, keys, std::move(run));
        qobject_cast<QMenu *>(action->parent())->insertSeparator(action);
        return action;
    }

    void addInsightCommands(Panel *whySlow)
    {
        const auto step = [this, whySlow](bool isForward) {
            m_insights.stepThroughOutliers(isForward);
            m_shell.bringForward(whySlow);
        };
        addGroupStart(tr("Next &outlier"), "O", [step] { step(true); });
        addCommand(m_shell, tr("&Previous outlier"), "Shift+O", [step] { step(false); });
        QAction *warmUp = addCommand(m_shell, tr("Leave out &warm-up"), "Shift+W", [this] {
            m_session.document.setLeavesOutWarmUp(!m_session.document->coverage.leavesOutWarmUp);
        });
        QAction *path = addCommand(m_shell, tr("Show the &critical path"), "C", [] {});
        connect(path, &QAction::toggled, &m_insights, &Insights::setCriticalPathShown);
        warmUp->setCheckable(true);
        path->setCheckable(true);
        const auto update = [this, warmUp, path] {
            const SummaryPtr summary = m_session.summaries.current();
            warmUp->setChecked(m_session.document->coverage.leavesOutWarmUp);
            warmUp->setEnabled(warmUp->isChecked() || (summary && summary->warmUp));
            path->setEnabled(summary && summary->criticalPath);
        };
        connect(&m_session.summaries, &Summaries::changed, this, update);
        update();
    }

    void addComparisonCommands()
    {
        QAction *open = addGroupStart(tr("Compare with a &baseline…"), "Ctrl+B", [this] { chooseBaseline(); });
        QAction *keep =
            addCommand(m_shell, tr("Make this &range or capture the baseline"), "B", [this] { keepAsBaseline(); });
        QAction *save = addCommand(m_shell, tr("&Export the differences…"), "", [this] { exportDifferences(); });
        m_stop = addCommand(m_shell, tr("&Stop comparing"), "Shift+B", [this] { stopComparing(); });
        m_comparisonPanel->addTool("open", tr("Open a baseline"), [open] { open->trigger(); });
        QToolButton *stop = m_comparisonPanel->addTool("close", tr("Stop comparing"), [this] { stopComparing(); });
        connect(m_stop, &QAction::enabledChanged, stop, &QWidget::setVisible);
        const auto update = [this, keep, save] {
            keep->setEnabled(m_session.selection.network() &&
                             (m_session.document.trace().isComplete || m_session.document.isLive()));
            save->setEnabled(m_baseline.comparison() != nullptr);
            m_stop->setEnabled(m_baseline.isSet() || m_loader.isLoading());
        };
        connect(&m_baseline, &Baseline::changed, this, update);
        connect(&m_session.selection, &SelectionState::changed, this, update);
        connect(&m_session.document, &OpenDocument::changed, this, update);
        update();
    }

    QString folderOnShow() const { return QString::fromStdString(m_shell.file().value_or("").parent_path()); }

    void chooseBaseline()
    {
        const QString path = QFileDialog::getOpenFileName(&m_shell.widget(), tr("Open a baseline"), folderOnShow());
        if (!path.isEmpty())
            openBaseline(path.toStdString());
    }

    void openBaseline(const std::filesystem::path &path)
    {
        stopComparing();
        m_baselineFile = path;
        m_loader.load(path);
        m_stop->setEnabled(true);
        m_shell.showBanner(baselineBanner, tr("Loading %1 as the baseline…").arg(plain(path.filename().string())),
                           tr("Cancel"), [this] { stopComparing(); });
    }

    void adoptLoadedBaseline()
    {
        m_baselineProblems = m_loaded->problems;
        m_baseline.setCapture(std::exchange(m_loaded, nullptr), plain(m_baselineFile.filename().string()));
        if (!m_shell.isInteractive())
            printProblems(m_baselineFile, m_baselineProblems);
        showComparison();
    }

    void showComparison()
    {
        QStringList problems;
        for (const Problem &problem : m_baselineProblems | std::views::take(3))
            problems << plain(problem.message);
        m_shell.showBanner(baselineBanner,
                           problems.isEmpty()
                               ? QString()
                               : tr("The baseline has %1. %2")
                                     .arg(countText(m_baselineProblems.size(), "problem"), problems.join(' ')));
        if (!m_leavesTabAlone)
            m_shell.bringForward(m_comparisonPanel);
    }

    void keepAsBaseline()
    {
        stopComparing();
        const std::optional<InferenceRange> range = m_session.selection->range;
        if (range || m_session.document.isLive()) {
            // Without a range, what has run so far is held against what runs from now on.
            const auto soFar = toId<InferenceId>(m_session.selection.network()->inferences.endRow());
            m_baseline.setRange(range.value_or(
                InferenceRange{m_session.document->rangeOf(*m_session.selection->network).first, soFar}));
            showComparison();
            return;
        }
        m_baselineFile = m_shell.file().value_or("");
        m_baselineProblems = m_session.document.trace().problems;
        const QString name = m_shell.file() ? plain(m_baselineFile.filename().string()) : tr("the recording");
        m_baseline.setCapture(m_session.document->recorded(), name);
        m_shell.showBanner(baselineBanner, tr("This capture is now the baseline. Open another to see what changed."));
    }

    void stopComparing()
    {
        m_loader.abandon();
        m_loaded.reset();
        m_baselineFile.clear();
        m_baselineProblems.clear();
        m_baseline.clear();
        m_leavesTabAlone = false;
        m_shell.showBanner(baselineBanner, {});
    }

    void exportDifferences()
    {
        // Taken now, since a live capture goes on while the dialog is open.
        const std::shared_ptr<const Comparison> comparison = m_baseline.comparison();
        const std::vector<std::filesystem::path> inputs = m_shell.exportSource().files;
        const QString path =
            QFileDialog::getSaveFileName(&m_shell.widget(), tr("Export the differences"),
                                         QDir(folderOnShow()).filePath("differences.csv"), tr("CSV (*.csv)"));
        if (path.isEmpty())
            return;
        const Status written = writeAtomically(path.toStdString(), ".csv", inputs, [&](std::ostream &out) {
            writeComparisonCsv(out, comparison);
            return Status();
        });
        if (!written)
            m_shell.fail(written.error());
    }

    Shell &m_shell;
    Session &m_session;
    Insights &m_insights;
    Baseline &m_baseline;
    ComparisonPanel *m_comparisonPanel;
    QAction *m_stop = nullptr;
    bool m_leavesTabAlone = false; // The command line has chosen one.
    FileLoader m_loader;
    TracePtr m_loaded; // The baseline's newest snapshot, while it loads.
    std::filesystem::path m_baselineFile;
    std::vector<Problem> m_baselineProblems;
};

} // namespace

std::unique_ptr<Feature> makeAnalysisFeature(Shell &shell)
{
    return std::make_unique<AnalysisFeature>(shell);
}

} // namespace layerline
