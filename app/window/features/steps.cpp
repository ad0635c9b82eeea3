#include "app/window/feature.h"
#include "views/kit/strings.h"

#include <QAction>

#include <fmt/format.h>

namespace layerline {
namespace {

// Makes a repeated span the inference, in a trace whose runtime marks none.
class StepsFeature final : public Feature
{
public:
    explicit StepsFeature(Shell &shell) : m_shell(shell), m_session(shell.session())
    {
        QAction *choose = shell.addCommand(MenuName::Analyse, tr("Make this span the i&nference"),
                                           QKeySequence("Shift+I"), [this] { countAsInferences(*chosen()); });
        QAction *undo =
            shell.addCommand(MenuName::Analyse, tr("Back to the file's own inferences"), {}, [this] { goBack(); });
        shell.addToContextMenu(choose);
        const auto update = [this, choose, undo] {
            choose->setEnabled(chosen().has_value());
            undo->setEnabled(m_session.document->inferenceSpan.has_value());
        };
        connect(&m_session.selection, &SelectionState::changed, this, update);
        connect(&m_session.document, &OpenDocument::changed, this, update);
    }

    void start(const WindowOptions &options) override { m_named = options.inferenceSpan; }

    void fileLoaded() override
    {
        m_asRead = m_session.document->recorded();
        const std::optional<std::string> name = std::exchange(m_named, std::nullopt);
        const QStringList kept =
            m_shell.isInteractive() ? choicesFor(m_shell)["inferenceSpan"].toStringList() : QStringList();
        const std::optional<RepeatedSpan> step =
            name               ? RepeatedSpan::named(*m_asRead, *name)
            : kept.size() == 2 ? std::optional(RepeatedSpan{kept[0].toStdString(), kept[1].toStdString()})
                               : std::nullopt;
        // At once, since what is restored or selected next counts in these inferences.
        TracePtr stepped;
        if (step)
            waitForWork(m_shell.widget(), tr("Finding the inferences…"),
                        [&, trace = m_asRead] { stepped = step->asInferencesOf(*trace); });
        if (stepped)
            m_session.replaceCapture(stepped, step);
        else if (name)
            m_shell.fail({fmt::format(
                "No span named \"{}\" can be the inference. `layerline summary --top 0` lists the names.", *name)});
        else if (m_shell.isInteractive())
            m_job.start([trace = m_asRead](const std::stop_token &) { return RepeatedSpan::suggestedFor(*trace); },
                        [this](const std::optional<RepeatedSpan> &found) { offer(found); });
    }

    void captureClosing() override
    {
        m_job.cancel();
        m_asRead.reset();
    }

private:
    void countAsInferences(const RepeatedSpan &step)
    {
        m_job.start([trace = m_asRead, step](const std::stop_token &) { return step.asInferencesOf(*trace); },
                    [this, step](const TracePtr &trace) {
                        m_shell.showBanner("steps", {});
                        if (trace)
                            m_session.replaceCapture(trace, step);
                    });
    }

    std::optional<RepeatedSpan> chosen() const
    {
        std::optional<SpanId> span = m_asRead ? m_session.selection->span : std::nullopt;
        if (const SummaryPtr summary = m_session.summaries.current();
            !span && m_asRead && summary && m_session.selection->layer)
            span = summary->statistics[*m_session.selection->layer].slowest;
        return span ? RepeatedSpan::like(m_session.document.trace(), *span) : std::nullopt;
    }

    void offer(const std::optional<RepeatedSpan> &step)
    {
        if (step)
            m_shell.showBanner("steps",
                               tr("%1 repeats. Counted as the inference, it gives latencies, outliers and findings.")
                                   .arg(plain(shortened(step->pattern, 80))),
                               tr("Make it the inference"), [this, step] { countAsInferences(*step); });
    }

    void goBack()
    {
        m_job.cancel();
        m_session.replaceCapture(m_asRead);
    }

    Shell &m_shell;
    Session &m_session;
    TracePtr m_asRead;
    std::optional<std::string> m_named; // By the command line.
    Job m_job;
};

} // namespace

std::unique_ptr<Feature> makeStepsFeature(Shell &shell)
{
    return std::make_unique<StepsFeature>(shell);
}

} // namespace layerline
