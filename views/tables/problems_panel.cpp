#include "views/tables/problems_panel.h"

#include "model/trace/navigation.h"
#include "views/kit/column_table.h"
#include "views/kit/strings.h"

#include <QLineEdit>

namespace layerline {

ProblemsPanel::ProblemsPanel(const Uses &state)
    : Panel(tr("Problems")), Uses(state), m_view(new ColumnTable(3)), m_filter(makeFilterBox(tr("Filter problems")))
{
    setContent(m_view);
    addTool(m_filter);
    refreshWith(m_document);
    connect(&m_document, &OpenDocument::wasReset, m_filter, &QLineEdit::clear);
    connect(m_filter, &QLineEdit::textChanged, this, &ProblemsPanel::invalidate);
}

void ProblemsPanel::refresh()
{
    std::vector<Problem> all = m_document.trace().problems;
    for (const std::string &note : m_document.trace().notes)
        all.push_back({.kind = "note", .count = 1, .message = note});
    std::vector<Problem> shown;
    std::ranges::copy_if(all, std::back_inserter(shown),
                         [filter = m_filter->text().toStdString()](const Problem &found) {
                             return containsText(found.kind, filter) || containsText(found.message, filter);
                         });
    setEmptyText(!shown.empty() ? QString()
                 : all.empty()  ? tr("No problems: all of the capture could be read.")
                                : tr("No problem matches the filter."));
    const auto rows = std::make_shared<const std::vector<Problem>>(std::move(shown));
    const auto of = [&](auto field) { return [rows, field](std::size_t row) -> Cell { return (*rows)[row].*field; }; };
    m_view->setTable({rows->size(),
                      {{"kind", "Kind", Unit::Text, of(&Problem::kind)},
                       {"count", "Count", Unit::Count, of(&Problem::count)},
                       {"offset", "At byte", Unit::Id, of(&Problem::offset), "Of the first, after decompression"},
                       {"message", "What happened", Unit::Text, of(&Problem::message)}}});
}

} // namespace layerline
