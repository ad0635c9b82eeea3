#pragma once

#include "views/kit/panel.h"
#include "views/phases/phases.h"

class QCheckBox;
class QComboBox;

namespace layerline {

class PhaseChart;
class PhaseTable;

// NNAPI's time by layer and phase, for one run, as a table and a chart.
class PhasesPanel : public Panel, public Uses<OpenDocument, SelectionState>
{
    Q_OBJECT

public:
    PhasesPanel(const Uses &state, Phases &phases);

protected:
    void refresh() override;
    void hideEvent(QHideEvent *event) override;

private:
    QComboBox *makeChoice(const QString &name, const QString &help, const QStringList &items = {});
    const nnapi::Run *run() const;
    std::optional<nnapi::Section> section() const;
    void listRuns();
    void listSections();
    void followInference();
    void highlightSelection();
    void showSheet();
    void describe();

    Phases &m_phases;
    PhaseTable *m_table;
    PhaseChart *m_chart;
    QComboBox *m_runs;
    QComboBox *m_sections;
    QComboBox *m_measures;
    QComboBox *m_divisors;
    QCheckBox *m_aosp;
    QComboBox *m_colourings;
    QCheckBox *m_onlyNnapi;
    std::optional<InferenceId> m_followed;
};

} // namespace layerline
