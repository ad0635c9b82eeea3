#pragma once

#include "model/trace/navigation.h"
#include "model/trace/search.h"
#include "views/state/uses.h"

#include <QLineEdit>

class QLabel;

namespace layerline {

// Finds layers, backends, operators, threads, counters, spans and their arguments. Matching layers stand out as one
// types; Enter goes to the next match and Shift+Enter to the one before.
class SearchBox : public QLineEdit, public Uses<OpenDocument, SelectionState, Highlights>
{
    Q_OBJECT

public:
    explicit SearchBox(const Uses &state);

    void step(Way direction);
    QString countText() const;

signals:
    // Esc was pressed: the keys should go back to the views.
    void dismissed();

protected:
    void keyPressEvent(QKeyEvent *event) override;
    bool event(QEvent *event) override;

private:
    void find();
    void highlight(const SearchResult &found);
    void updateCount();

    QLabel *m_count;
    SearchResult m_found;
    std::optional<std::size_t> m_current;
    std::optional<Way> m_waitingStep; // Enter came before the matches did.
    Job m_job;
    Job m_namesJob;
};

} // namespace layerline
