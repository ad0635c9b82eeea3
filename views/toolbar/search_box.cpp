#include "views/toolbar/search_box.h"

#include "views/kit/panel.h"
#include "views/kit/strings.h"
#include "views/kit/theme.h"

#include <QHBoxLayout>
#include <QKeyEvent>
#include <QLabel>

namespace layerline {

SearchBox::SearchBox(const Uses &state) : Uses(state), m_count(makeLabel({}, "muted"))
{
    setPlaceholderText(tr("Search names and arguments  ( / )"));
    setAccessibleName(tr("Search"));
    addAction(icon("search"), LeadingPosition);
    auto *layout = new QHBoxLayout(this);
    layout->setContentsMargins(0, 0, 8, 0);
    layout->addWidget(m_count, 0, Qt::AlignRight);

    connect(this, &QLineEdit::textChanged, this, [this] {
        m_job.cancel();
        m_current.reset();
        m_waitingStep.reset();
        // Layers stand out at once, while the spans are still being searched.
        m_namesJob.start([trace = m_document->trace(),
                          query = text().toStdString()](const std::stop_token &) { return searchNames(*trace, query); },
                         [this](const SearchResult &found) { highlight(found); });
        find();
    });
    connect(&m_document, &OpenDocument::changed, this, [this] {
        if (!text().isEmpty())
            find();
    });
    connect(&m_document, &OpenDocument::wasReset, this, [this] {
        m_namesJob.cancel();
        m_found = {};
        clear();
    });
}

QString SearchBox::countText() const
{
    return m_count->text();
}

void SearchBox::find()
{
    m_job.refresh([trace = m_document->trace(),
                   query = text().toStdString()](const std::stop_token &stop) { return search(*trace, query, stop); },
                  [this](SearchResult found) {
                      m_namesJob.cancel();
                      m_found = std::move(found);
                      highlight(m_found);
                      updateCount();
                      if (const std::optional<Way> direction = std::exchange(m_waitingStep, std::nullopt))
                          step(*direction);
                  });
}

void SearchBox::highlight(const SearchResult &found)
{
    std::vector<LayerRef> layers;
    layers.reserve(found.layers.size());
    for (const auto &[network, layer] : found.layers)
        layers.push_back({network, layer});
    if (layers != m_highlights->searchMatches)
        m_highlights.set(&Emphasis::searchMatches, std::move(layers));
}

void SearchBox::updateCount()
{
    const QString count = layerline::countText(m_found.matches.size()) + (m_found.isCut ? "+" : "");
    m_count->setText(text().isEmpty()          ? QString()
                     : m_found.matches.empty() ? tr("No match")
                     : m_current               ? tr("%1 of %2").arg(layerline::countText(*m_current + 1), count)
                                               : tr("%1 found").arg(count));
    setTextMargins(0, 0, m_count->sizeHint().width(), 0);
}

void SearchBox::step(Way direction)
{
    if (m_job.isRunning() && !m_current) {
        m_waitingStep = direction;
        return;
    }
    if (m_found.matches.empty())
        return;
    const std::size_t count = m_found.matches.size();
    m_current = direction == Way::Forward ? (m_current.value_or(count - 1) + 1) % count
                                          : (m_current.value_or(0) + count - 1) % count;
    const SearchMatch match = m_found.matches[*m_current];
    if (const auto *layer = std::get_if<std::pair<NetworkId, LayerId>>(&match))
        m_selection.selectLayer({layer->first, layer->second});
    else if (const auto *track = std::get_if<TrackId>(&match))
        m_selection.selectTrack(*track);
    else if (const auto *counter = std::get_if<CounterId>(&match))
        m_selection.selectCounter(*counter);
    else
        m_selection.selectSpan(std::get<SpanId>(match));
    updateCount();
}

void SearchBox::keyPressEvent(QKeyEvent *event)
{
    if (event->key() == Qt::Key_Return || event->key() == Qt::Key_Enter) {
        step(event->modifiers() & Qt::ShiftModifier ? Way::Back : Way::Forward);
    } else if (event->key() == Qt::Key_Escape) {
        clear();
        emit dismissed();
    } else {
        QLineEdit::keyPressEvent(event);
    }
}

bool SearchBox::event(QEvent *event)
{
    if (event->type() == QEvent::ShortcutOverride && static_cast<QKeyEvent *>(event)->key() == Qt::Key_Escape) {
        event->accept();
        return true;
    }
    return QLineEdit::event(event);
}

} // namespace layerline
