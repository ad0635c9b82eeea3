#include "views/tables/problems_panel.h"

#include "model/trace/navigation.h"
#include "views/kit/strings.h"
#include "views/kit/table.h"

#include <QLineEdit>

namespace layerline {

class ProblemTable : public TableModel
{
public:
    enum Field : std::uint8_t { KindField, CountField, OffsetField, MessageField };

    void setProblems(std::vector<Problem> problems)
    {
        update({{ProblemsPanel::tr("Kind")},
                {ProblemsPanel::tr("Count"), true},
                {ProblemsPanel::tr("At byte"), true, ProblemsPanel::tr("Of the first, after decompression")},
                {ProblemsPanel::tr("What happened")}},
               [&] {
                   m_problems = std::move(problems);
                   std::ranges::stable_sort(m_problems, [&](const Problem &left, const Problem &right) {
                       return isDescending() ? precedes(right, left) : precedes(left, right);
                   });
                   return m_problems.size();
               });
    }

protected:
    QString text(std::size_t row, int column, bool) const override
    {
        const Problem &found = m_problems[row];
        if (column == CountField)
            return QString::number(found.count);
        if (column == OffsetField)
            return found.offset ? QString::number(*found.offset) : QString();
        return plain(column == KindField ? found.kind : found.message);
    }

    void reorder() override { setProblems(m_problems); }

private:
    bool precedes(const Problem &left, const Problem &right) const
    {
        switch (sortColumn()) {
        case KindField:
            return left.kind < right.kind;
        case CountField:
            return left.count < right.count;
        case MessageField:
            return left.message < right.message;
        default:
            return left.offset < right.offset;
        }
    }

    std::vector<Problem> m_problems;
};

ProblemsPanel::ProblemsPanel(Session &session)
    : Panel(session, tr("Problems")), m_model(new ProblemTable), m_filter(makeFilterBox(tr("Filter problems")))
{
    setContent(new TableView(m_model, ProblemTable::MessageField));
    addTool(m_filter);
    connect(&session, &Session::traceChanged, this, &ProblemsPanel::invalidate);
    connect(&session, &Session::wasReset, m_filter, &QLineEdit::clear);
    connect(m_filter, &QLineEdit::textChanged, this, &ProblemsPanel::invalidate);
}

void ProblemsPanel::refresh()
{
    std::vector<Problem> all = session().trace().problems;
    for (const std::string &note : session().trace().notes)
        all.push_back({.kind = "note", .count = 1, .message = note});
    std::vector<Problem> shown;
    std::ranges::copy_if(all, std::back_inserter(shown),
                         [filter = m_filter->text().toStdString()](const Problem &found) {
                             return containsText(found.kind, filter) || containsText(found.message, filter);
                         });
    setEmptyText(!shown.empty() ? QString()
                 : all.empty()  ? tr("No problems: all of the capture could be read.")
                                : tr("No problem matches the filter."));
    m_model->setProblems(std::move(shown));
}

} // namespace layerline
