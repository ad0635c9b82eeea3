#pragma once

#include "views/details/details_text.h"
#include "views/kit/panel.h"

#include <QTimer>

class QTextBrowser;

namespace layerline {

class Plot;

// All that is known of the selection, with a histogram of its durations.
class DetailsPanel : public Panel, public Uses<OpenDocument, SelectionState, Summaries>
{
    Q_OBJECT

public:
    explicit DetailsPanel(const Uses &state);

protected:
    void refresh() override;
    void resizeEvent(QResizeEvent *event) override;

private:
    void drawHistogram();

    QTextBrowser *m_text;
    QLabel *m_caption;
    Plot *m_histogram;
    Details m_details;
    QTimer m_rest; // Runs from a refresh until the next may come, while a live view is followed.
    bool m_isRefreshDue = false;
};

} // namespace layerline
