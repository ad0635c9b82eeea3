#include "views/analysis/findings_panel.h"

#include "views/kit/strings.h"
#include "views/kit/table.h"
#include "views/kit/theme.h"

#include <QApplication>
#include <QCheckBox>
#include <QClipboard>
#include <QListWidget>
#include <QPainter>
#include <QStyledItemDelegate>

namespace layerline {
namespace {

enum Role : std::uint16_t { AtStakeRole = Qt::UserRole, HeadlineRole, EvidenceRole, KindRole };

// The time at stake, the headline and the evidence side by side, each wrapped.
class FindingDelegate : public QStyledItemDelegate
{
public:
    explicit FindingDelegate(QListWidget *list) : QStyledItemDelegate(list), m_list(list) {}

    void paint(QPainter *painter, const QStyleOptionViewItem &option, const QModelIndex &index) const override
    {
        painter->save();
        if (option.state & QStyle::State_Selected)
            painter->fillRect(option.rect, theme().selection);
        painter->fillRect(option.rect.adjusted(0, option.rect.height() - 1, 0, 0), withAlpha(theme().line, 0.6));
        for (const Part &part : partsOf(option, index)) {
            painter->setFont(part.font);
            painter->setPen(part.colour);
            painter->drawText(QRect(part.left, option.rect.top() + padding, part.width, option.rect.height()),
                              part.flags, part.text);
        }
        painter->restore();
    }

    QSize sizeHint(const QStyleOptionViewItem &option, const QModelIndex &index) const override
    {
        int height = 0;
        for (const Part &part : partsOf(option, index))
            height = std::max(
                height, QFontMetrics(part.font).boundingRect(0, 0, part.width, 0, part.flags, part.text).height());
        return {m_list->viewport()->width(), height + 2 * padding + 1};
    }

private:
    static constexpr int padding = 5;

    struct Part {
        QString text;
        QFont font;
        QColor colour;
        int left = 0;
        int width = 0;
        int flags = Qt::TextWordWrap;
    };

    std::array<Part, 3> partsOf(const QStyleOptionViewItem &option, const QModelIndex &index) const
    {
        constexpr int spacing = 16;
        QFont bold = option.font;
        bold.setWeight(QFont::DemiBold);
        const int whole = m_list->viewport()->width();
        int time = option.fontMetrics.horizontalAdvance("000.0 ms") + spacing;
        int headline = 0;
        for (int row = 0; row < m_list->count(); ++row) {
            time =
                std::max(time, QFontMetrics(bold).horizontalAdvance(m_list->item(row)->data(AtStakeRole).toString()) +
                                   spacing / 2);
            const QString text = m_list->item(row)->data(HeadlineRole).toString();
            headline = std::max(headline, std::min(whole / 3, QFontMetrics(bold).horizontalAdvance(text) + spacing));
        }
        const int evidenceLeft = time + headline + 2 * spacing;
        return {{{index.data(AtStakeRole).toString(), bold, theme().warning, 0, time, Qt::AlignRight},
                 {index.data(HeadlineRole).toString(), bold, theme().text, time + spacing, headline},
                 {index.data(EvidenceRole).toString(), option.font, theme().text, evidenceLeft,
                  std::max(100, whole - evidenceLeft - spacing)}}};
    }

    QListWidget *m_list;
};

} // namespace

FindingsPanel::FindingsPanel(const Uses &state)
    : Panel(tr("Findings")),
      Uses(state),

      m_list(new QListWidget),
      m_warmUp(new QCheckBox(tr("Leave out warm-up")))
{
    m_list->setItemDelegate(new FindingDelegate(m_list));
    m_list->setResizeMode(QListView::Adjust);
    m_list->setWordWrap(true);
    m_list->setVerticalScrollMode(QAbstractItemView::ScrollPerPixel);
    m_list->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    // Not the current row, which merely receiving the focus moves.
    connect(m_list, &QListWidget::itemSelectionChanged, this, [this] {
        if (const QList<QListWidgetItem *> items = m_list->selectedItems(); !items.isEmpty())
            choose(m_list->row(items.front()));
    });
    for (const auto signal : {&QListWidget::itemClicked, &QListWidget::itemActivated})
        connect(m_list, signal, this, [this](QListWidgetItem *item) { choose(m_list->row(item)); });
    addCopyCommand(*m_list, [this] {
        QString text;
        for (int row = 0; row < m_list->count(); ++row)
            text += m_list->item(row)->text() + '\n';
        QApplication::clipboard()->setText(text);
    });

    setContent(m_list);

    addTool(m_warmUp);
    connect(m_warmUp, &QCheckBox::clicked, &m_document, &OpenDocument::setLeavesOutWarmUp);
    connect(&m_summaries, &Summaries::changed, this, &FindingsPanel::invalidate);
    connect(&m_document, &OpenDocument::changed, this, [this] {
        if (!m_shown)
            invalidate();
    });
}

void FindingsPanel::choose(int row)
{
    const SummaryPtr shown = m_shown; // Selecting may replace it.
    m_selection.selectEvidence(*shown, shown->findings[row]);
}

void FindingsPanel::refresh()
{
    m_shown = m_summaries.current();
    const auto findings = m_shown ? std::span(m_shown->findings) : std::span<const Finding>();

    // The items are kept, so that the scroll position and the chosen row outlast a live update.
    const QSignalBlocker blocker(m_list);
    while (m_list->count() > std::ssize(findings))
        delete m_list->takeItem(m_list->count() - 1);
    for (int row = 0; const Finding &found : findings) {
        QListWidgetItem *item = row < m_list->count() ? m_list->item(row) : new QListWidgetItem(m_list);
        if (item->data(KindRole) != plain(found.kind))
            item->setSelected(false);
        item->setText(plain(found.message()));
        item->setData(AtStakeRole, plain(found.stake()));
        item->setData(HeadlineRole, plain(found.headline));
        item->setData(EvidenceRole, plain(found.evidence + ' ' + found.advice));
        item->setData(KindRole, plain(found.kind));
        ++row;
    }
    m_list->doItemsLayout();

    setEmptyText(!m_selection.network()       ? tr("Findings are about a network, and this capture has none.")
                 : !m_shown                   ? tr("Looking…")
                 : !m_shown->graph().hasTimes ? tr("Findings need a profile of this model.")
                 : findings.empty()           ? tr("Nothing stands out in this network.")
                                              : QString());
    setSubtitle(findings.empty() ? QString() : tr("Ranked by the time at stake over the run. Pick one to see it."));
    m_warmUp->setChecked(m_document->coverage.leavesOutWarmUp);
    m_warmUp->setVisible(m_warmUp->isChecked() || (m_shown && m_shown->warmUp));
}

} // namespace layerline
