#include "views/phases/phases_panel.h"

#include "views/phases/phase_chart.h"
#include "views/phases/phase_table.h"

#include <QBoxLayout>
#include <QCheckBox>
#include <QComboBox>
#include <QHideEvent>
#include <QStandardItemModel>

namespace layerline {
namespace {

using nnapi::Section;

const nnapi::PhaseGrid *tableOf(const nnapi::Run &run, std::optional<Section> section)
{
    if (!section)
        return &run.whole;
    const std::optional<nnapi::PhaseGrid> &table = section == Section::WarmUp ? run.warmUp : run.benchmark;
    return table ? &*table : nullptr;
}

// In the order of the choices.
constexpr std::array<std::optional<Section>, 3> sections{std::nullopt, Section::WarmUp, Section::Benchmark};

} // namespace

PhasesPanel::PhasesPanel(const Uses &state, Phases &phases)
    : Panel(tr("Phases")),
      Uses(state),
      m_phases(phases),
      m_table(new PhaseTable),
      m_chart(new PhaseChart),
      m_runs(makeChoice(tr("Run"), tr("Each of the application's Overall spans starts a run"))),
      m_sections(makeChoice(tr("Part of the run"), tr("The application's Warm-up and Benchmark spans divide a run"),
                            {tr("Whole run"), tr("Warm-up"), tr("Benchmark")})),
      m_measures(makeChoice(tr("Self or total time"), tr("A layer's self time leaves out the layers that it calls"),
                            {tr("Self time"), tr("Total time")})),
      m_divisors(makeChoice(tr("Overall or per execution"), tr("The sum, or the mean of the executions"),
                            {tr("Overall"), tr("Per execution")})),
      m_aosp(new QCheckBox(tr("AOSP rules"))),
      m_colourings(makeChoice(tr("Colour spans by"), tr("For the timeline, the waterfall and this chart"),
                              {tr("Colour by layer"), tr("Colour by phase"), tr("Colour by name")})),
      m_onlyNnapi(new QCheckBox(tr("Only NNAPI spans")))
{
    m_runs->setMaximumWidth(200);
    m_aosp->setToolTip(tr("Count as AOSP's systrace parser does, defects included"));
    m_onlyNnapi->setToolTip(tr("Hide every other span and thread in the timeline"));
    for (QComboBox *choice : {m_runs, m_sections, m_measures, m_divisors}) {
        addTool(choice);
        connect(choice, &QComboBox::activated, this, &PhasesPanel::invalidate);
    }
    addTool(m_aosp);

    auto *styles = new QHBoxLayout;
    styles->setContentsMargins(10, 3, 6, 0);
    styles->setSpacing(10);
    styles->addWidget(m_colourings);
    styles->addWidget(m_onlyNnapi);
    styles->addStretch();
    auto *side = new QVBoxLayout;
    side->addLayout(styles);
    side->addWidget(m_chart, 1);
    QWidget *content = makePage(m_table);

    auto *layout = new QHBoxLayout(content);
    layout->setContentsMargins(0, 0, 0, 0);
    layout->setSpacing(0);
    m_table->setSizePolicy(QSizePolicy::Preferred, QSizePolicy::Ignored);
    layout->addWidget(m_table);
    layout->addLayout(side, 1);
    setContent(content);

    connect(m_aosp, &QCheckBox::clicked, &phases, &Phases::setFollowsAosp);
    connect(m_onlyNnapi, &QCheckBox::clicked, &phases, &Phases::setHidesOthers);
    connect(m_colourings, &QComboBox::activated, &phases,
            [&phases](int index) { phases.setColouring(static_cast<Phases::Colouring>(index)); });
    connect(m_chart, &PhaseChart::cellChosen, m_table, &PhaseTable::selectCell);
    connect(m_table->selectionModel(), &QItemSelectionModel::selectionChanged, this, &PhasesPanel::highlightSelection);
    connect(&phases, &Phases::resultChanged, this, &PhasesPanel::invalidate);
    connect(&phases, &Phases::styleChanged, this, &PhasesPanel::showSheet);
    connect(&m_document, &OpenDocument::wasReset, this, [this] {
        m_followed.reset();
        m_table->clearSelection();
    });
    connect(&m_selection, &SelectionState::changed, this, [this] {
        if (m_selection->inference != m_followed)
            invalidate();
    });
    // Clearing the selection leaves nothing chosen but an inference.
    connect(&m_selection, &SelectionState::revealRequested, this, [this] {
        const Selection &now = *m_selection;
        if (now == Selection{.network = now.network, .inference = now.inference})
            m_table->clearSelection();
    });
}

QComboBox *PhasesPanel::makeChoice(const QString &name, const QString &help, const QStringList &items)
{
    auto *choice = new QComboBox;
    choice->setObjectName(name);
    choice->setAccessibleName(name);
    choice->setToolTip(help);
    choice->setSizeAdjustPolicy(QComboBox::AdjustToContents);
    choice->addItems(items);
    return choice;
}

const nnapi::Run *PhasesPanel::run() const
{
    const auto &result = m_phases.result();
    const auto position = static_cast<std::size_t>(m_runs->currentIndex());
    return result && position < result->accounts.runs.size() ? &result->accounts.runs[position] : nullptr;
}

std::optional<Section> PhasesPanel::section() const
{
    return sections.at(m_sections->currentIndex());
}

void PhasesPanel::refresh()
{
    listRuns();
    followInference();
    listSections();
    for (QWidget *tool : {m_measures, m_divisors})
        tool->setEnabled(run() != nullptr);
    setEmptyText(run()               ? QString()
                 : m_phases.result() ? tr("No run has a table by AOSP's rules: each ends while a span is still open.")
                                     : tr("This capture has no NNAPI marks."));
    showSheet();
    highlightSelection();
}

void PhasesPanel::listRuns()
{
    const auto &result = m_phases.result();
    const int count = result ? static_cast<int>(result->accounts.runs.size()) : 0;
    while (m_runs->count() > count)
        m_runs->removeItem(m_runs->count() - 1);
    for (int index = 0; index < count; ++index) {
        const QString title = plain(titleOf(*result->trace, result->accounts.runs[index]));
        if (index == m_runs->count())
            m_runs->addItem(title);
        else if (m_runs->itemText(index) != title)
            m_runs->setItemText(index, title);
    }
    m_runs->setVisible(count > 1);
}

void PhasesPanel::listSections()
{
    const auto &items = *static_cast<QStandardItemModel *>(m_sections->model());
    for (int index = 0; index < std::ssize(sections); ++index)
        items.item(index)->setEnabled(run() && tableOf(*run(), sections.at(index)));
    if (!items.item(m_sections->currentIndex())->isEnabled())
        m_sections->setCurrentIndex(0);
    m_sections->setVisible(run() && (run()->warmUp || run()->benchmark));
}

// The run on show is that of the inference that was picked last, until another run is chosen here.
void PhasesPanel::followInference()
{
    const std::optional<InferenceId> inference = m_selection->inference;
    if (!m_phases.result() || std::exchange(m_followed, inference) == inference || !inference)
        return;
    const Nanoseconds time = m_document.trace().spans.time((*m_selection.network())[*inference].span).begin;
    const std::vector<nnapi::Run> &runs = m_phases.result()->accounts.runs;
    const auto next =
        std::ranges::upper_bound(runs, time, {}, [](const nnapi::Run &each) { return each.calls.time.begin; });
    if (next != runs.begin())
        m_runs->setCurrentIndex(static_cast<int>(next - runs.begin()) - 1);
}

void PhasesPanel::highlightSelection()
{
    const std::vector<PhaseCell> cells = run() ? m_table->selectedCells() : std::vector<PhaseCell>();
    m_chart->setSelectedCells(cells);
    m_phases.highlight({static_cast<std::size_t>(m_runs->currentIndex()), section(), cells});
}

void PhasesPanel::showSheet()
{
    m_aosp->setChecked(m_phases.followsAosp());
    m_onlyNnapi->setChecked(m_phases.hidesOthers());
    m_colourings->setCurrentIndex(static_cast<int>(m_phases.colouring()));
    if (const nnapi::PhaseGrid *table = run() ? tableOf(*run(), section()) : nullptr) {
        const bool isPerExecution = m_divisors->currentIndex() == 1;
        const PhaseSheet sheet{.table = *table,
                               .measure =
                                   m_measures->currentIndex() == 0 ? nnapi::Measure::Self : nnapi::Measure::Total,
                               .isExecutionOnly = isPerExecution || section(),
                               .isPerExecution = isPerExecution};
        m_table->setSheet(sheet);
        m_chart->setSheet(sheet, m_phases.colouring() == Phases::Colouring::Phase);
    }
    describe();
}

void PhasesPanel::describe()
{
    QStringList parts;
    if (const std::optional<std::size_t> count = m_phases.highlightedCount())
        parts << tr("%1 highlighted; Esc clears").arg(countText(*count, "span"));
    else if (const nnapi::PhaseGrid *table = run() ? tableOf(*run(), section()) : nullptr)
        parts << countText(table->executions, "execution");
    if (m_phases.result()) {
        for (const Problem &problem : m_phases.result()->accounts.problems)
            parts << plain(problem.message);
    }
    setSubtitle(parts.join("  ·  "));
}

// With the panel out of sight, nothing would explain the dimmed timeline.
void PhasesPanel::hideEvent(QHideEvent *event)
{
    if (!event->spontaneous())
        m_table->clearSelection();
}

} // namespace layerline
