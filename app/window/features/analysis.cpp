#include "app/window/feature.h"
#include "views/analysis/findings_panel.h"
#include "views/analysis/heat_map_panel.h"
#include "views/analysis/insights.h"
#include "views/analysis/why_slow_panel.h"

#include <QAction>
#include <QMenu>

namespace layerline {
namespace {

// Findings, Why slow and the heat map, with their commands.
class AnalysisFeature : public Feature
{
public:
    // The window owns the insights, since the panels that read them outlive this.
    explicit AnalysisFeature(Shell &shell)
        : m_shell(shell), m_session(shell.session()), m_insights(*new Insights(m_session.owners(), &shell.widget()))
    {
        auto *whySlow = new WhySlowPanel(m_session.owners(), m_insights);
        addTab(new FindingsPanel(m_session.owners()), tr("&Findings"), "I");
        addTab(whySlow, tr("Wh&y slow"), "Y");
        addTab(new HeatMapPanel(m_session.owners()), tr("&Heat map"), "H");
        addInsightCommands(whySlow);
    }

private:
    QAction *addCommand(const QString &text, const char *keys, std::function<void()> run)
    {
        return m_shell.addCommand(MenuName::Analyse, text, QKeySequence(keys), std::move(run));
    }

    void addTab(Panel *panel, const QString &command, const char *keys)
    {
        m_shell.addTab(panel);
        addCommand(command, keys, [this, panel] { m_shell.bringForward(panel); });
    }

    void addInsightCommands(Panel *whySlow)
    {
        const auto step = [this, whySlow](bool isForward) {
            m_insights.stepThroughOutliers(isForward);
            m_shell.bringForward(whySlow);
        };
        startGroup(addCommand(tr("Next &outlier"), "O", [step] { step(true); }));
        addCommand(tr("&Previous outlier"), "Shift+O", [step] { step(false); });
        QAction *warmUp = addCommand(tr("Leave out &warm-up"), "Shift+W", [this] {
            m_session.document.setLeavesOutWarmUp(!m_session.document->coverage.leavesOutWarmUp);
        });
        QAction *path = addCommand(tr("Show the &critical path"), "C", [] {});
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

    Shell &m_shell;
    Session &m_session;
    Insights &m_insights;
};

} // namespace

std::unique_ptr<Feature> makeAnalysisFeature(Shell &shell)
{
    return std::make_unique<AnalysisFeature>(shell);
}

} // namespace layerline
