#pragma once

#include "views/kit/panel.h"

class QLineEdit;

namespace layerline {

class ColumnTable;

// What was wrong with the input, and where.
class ProblemsPanel : public Panel, public Uses<OpenDocument>
{
    Q_OBJECT

public:
    explicit ProblemsPanel(const Uses &state);

protected:
    void refresh() override;

private:
    ColumnTable *m_view;
    QLineEdit *m_filter;
};

} // namespace layerline
