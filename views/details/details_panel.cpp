#include "views/details/details_panel.h"

#include "views/kit/plot.h"
#include "views/kit/strings.h"
#include "views/kit/table.h"
#include "views/kit/theme.h"

#include <QApplication>
#include <QClipboard>
#include <QLabel>
#include <QScrollBar>
#include <QTextBrowser>
#include <QVBoxLayout>

namespace layerline {

DetailsPanel::DetailsPanel(const Uses &state)
    : Panel(tr("Details")), Uses(state), m_text(new QTextBrowser), m_caption(makeElidingLabel()), m_histogram(new Plot)
{
    QWidget *content = makePage(m_text);

    auto *layout = new QVBoxLayout(content);
    layout->setContentsMargins(0, 0, 0, 2);
    layout->setSpacing(0);
    layout->addWidget(m_text, 1);
    layout->addWidget(m_caption);
    layout->addWidget(m_histogram);
    setContent(content);
    m_caption->setContentsMargins(10, 6, 6, 0);
    m_caption->setFont(smallFont());
    m_text->setAccessibleName(tr("Details of the selection"));
    m_text->setOpenLinks(false);
    m_text->setContextMenuPolicy(Qt::NoContextMenu);
    addCopyCommand(*m_text, [this] {
        if (m_text->textCursor().hasSelection())
            m_text->copy();
        else
            QApplication::clipboard()->setText(m_text->toPlainText());
    });
    m_text->setWordWrapMode(QTextOption::WrapAtWordBoundaryOrAnywhere);
    m_text->document()->setDocumentMargin(9);
    m_histogram->setAccessibleName(tr("Histogram of durations"));

    // Queued, because following a link replaces the document that was clicked.
    connect(
        m_text, &QTextBrowser::anchorClicked, this,
        [this](const QUrl &address) {
            if (const std::size_t link = address.fragment().toUInt(); link < m_details.links.size())
                Details::Action(m_details.links[link])(m_selection);
        },
        Qt::QueuedConnection);
    // Nobody can read numbers that change with every frame, and laying them out is a fifth of one.
    m_rest.setSingleShot(true);
    m_rest.setInterval(std::chrono::milliseconds(200));
    connect(&m_rest, &QTimer::timeout, this, [this] {
        if (m_isRefreshDue)
            invalidate();
    });
    refreshWith(m_selection, m_summaries);
    connect(&m_summaries, &Summaries::missesChanged, this, &DetailsPanel::invalidate);
    connect(&m_document, &OpenDocument::entitiesChanged, this, &DetailsPanel::invalidate);
    connect(&m_selection, &SelectionState::revealRequested, this, [this] { m_text->verticalScrollBar()->setValue(0); });
}

void DetailsPanel::refresh()
{
    m_isRefreshDue = m_document.isFollowing() && m_rest.isActive();
    if (m_isRefreshDue)
        return;
    if (m_document.isFollowing())
        m_rest.start();
    const QString before = std::exchange(m_details, describeSelection(*this)).html;
    setEmptyText(m_details.html.isEmpty() ? tr("Click a span, a layer or a thread to see all about it.") : QString());
    if (m_details.html != before) {
        const int scrolled = m_text->verticalScrollBar()->value();
        m_text->setHtml(m_details.html);
        m_text->verticalScrollBar()->setValue(scrolled);
    }
    drawHistogram();
}

void DetailsPanel::resizeEvent(QResizeEvent *)
{
    m_histogram->setFixedHeight(std::clamp(height() / 5, 64, 130));
    drawHistogram();
}

void DetailsPanel::drawHistogram()
{
    const bool hasHistogram =
        m_details.distribution && m_details.distribution->count > 1 && height() >= m_details.leastHeightForHistogram;
    m_caption->setVisible(hasHistogram);
    m_histogram->setVisible(hasHistogram);
    if (!hasHistogram)
        return;
    const Histogram &histogram = m_details.distribution->histogram;
    const auto edge = [&](std::size_t bin) {
        return static_cast<double>(histogram.low) + static_cast<double>(bin) * static_cast<double>(histogram.binWidth);
    };
    Plot::Series bars{.fill = blend(theme().neutralSpan, theme().mutedText, 0.25)};
    Plot::Series chosen{.fill = theme().accent};
    const double gap = static_cast<double>(histogram.binWidth) * 0.08;
    for (std::size_t bin = 0; bin < Histogram::binCount; ++bin) {
        const auto marked = static_cast<double>(m_details.marked.value_or(-1));
        (marked >= edge(bin) && marked < edge(bin + 1) ? chosen : bars)
            .addBar(edge(bin) + gap, edge(bin + 1) - gap, histogram.bins[bin]);
    }
    std::vector<Plot::Series> series{bars};
    QString caption = m_details.distributionTitle;
    if (histogram.beyond > 0)
        caption += tr(", with %1 more beyond %2").arg(countText(histogram.beyond), durationText(histogram.high()));
    if (!chosen.points.isEmpty())
        series.push_back(chosen);
    m_caption->setText(caption);
    const auto count = [](double value) { return quantityText(value); };
    m_histogram->show(Plot::Axis::time(edge(0), edge(Histogram::binCount), std::max(3, width() / 70)),
                      Plot::Axis::round(0, std::ranges::max(histogram.bins), 2, count), series);
}

} // namespace layerline
