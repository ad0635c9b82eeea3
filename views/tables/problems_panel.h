#pragma once

#include "views/kit/panel.h"

class QLineEdit;

namespace layerline {

class ProblemTable;

// What was wrong with the input, and where.
class ProblemsPanel : public Panel
{
    Q_OBJECT

public:
    explicit ProblemsPanel(Session &session);

protected:
    void refresh() override;

private:
    ProblemTable *m_model;
    QLineEdit *m_filter;
};

} // namespace layerline
