#include "app/window/feature.h"
#include "model/analysis/answer.h"
#include "model/tables/layer_table.h"
#include "views/kit/panel.h"
#include "views/kit/strings.h"
#include "views/kit/table.h"
#include "views/state/span_text.h"

#include <QAction>
#include <QApplication>
#include <QClipboard>
#include <QInputDialog>
#include <QLabel>

namespace layerline {
namespace {

// The commands that act on whatever is selected, in whichever view.
class SelectionFeature final : public Feature
{
public:
    explicit SelectionFeature(Shell &shell) : m_shell(shell), m_session(shell.session())
    {
        add(tr("&Copy"), "Ctrl+C", [this] { copy(); });
        add(
            tr("&Zoom to the selection"), "F",
            [this] {
                bringForward(tr("Timeline"));
                m_session.time.fit(chosenTime().value_or(m_session.document.trace().extent));
            },
            [this] { return m_session.document.trace().capabilities().hasTimeline; });
        add(
            tr("Show in the &graph"), "",
            [this] {
                m_session.selection.selectLayer(*m_session.selection->layer);
                bringForward(tr("Graph"));
            },
            [this] { return layer() && m_session.selection.network()->graph->hasLayers; });
        add(
            tr("Only this &backend"), "",
            [this] { m_session.highlights.set(&Emphasis::onlyBackend, layer()->backend); },
            [this] { return layer() && layer()->backend && layer()->backend != m_session.highlights->onlyBackend; });
        add(tr("&Mark or unmark"), "M", [this] { toggleMark(); }, [this] { return chosenTime().has_value(); });
        add(tr("&Name the mark…"), "F2", [this] { nameMark(); }, [this] { return !m_session.time.marks().empty(); });
        shell.addCommand(MenuName::Edit, tr("&Remove all marks"), {}, [this] { m_session.time.clearMarks(); });
        connect(&m_session.highlights, &Highlights::changed, this, &SelectionFeature::sayWhichBackend);
    }

private:
    void add(const QString &text, const char *keys, std::function<void()> run,
             const std::function<bool()> &isPossible = {})
    {
        QAction *action = m_shell.addCommand(MenuName::Edit, text, QKeySequence(keys), std::move(run));
        m_shell.addToContextMenu(action);
        if (!isPossible)
            return;
        const auto update = [action, isPossible] { action->setEnabled(isPossible()); };
        connect(&m_session.document, &OpenDocument::changed, this, update);
        connect(&m_session.selection, &SelectionState::changed, this, update);
        connect(&m_session.time, &VisibleTime::changed, this, update);
        connect(&m_session.highlights, &Highlights::changed, this, update);
    }

    // One that is on show does not take the keys.
    void bringForward(const QString &title)
    {
        if (auto *panel = m_shell.widget().findChild<Panel *>(title); !panel->isVisible())
            m_shell.bringForward(panel);
    }

    const Layer *layer() const
    {
        return m_session.selection->layer ? &(*m_session.selection.network()->graph)[*m_session.selection->layer]
                                          : nullptr;
    }

    std::optional<TimeRange> chosenTime() const
    {
        return m_session.time.area() ? m_session.time.area()->time : m_session.selection.selectedTime();
    }

    void sayWhichBackend()
    {
        const std::optional<std::string> &backend = m_session.highlights->onlyBackend;
        if (std::exchange(m_backendSaid, backend) != backend)
            m_shell.showBanner("backend",
                               backend ? tr("Only the layers on %1 are shown.").arg(plain(*backend)) : QString(),
                               tr("Show all"), [this] { m_session.highlights.set(&Emphasis::onlyBackend, {}); });
    }

    void toggleMark()
    {
        const TimeRange time = *chosenTime();
        m_session.time.setArea(std::nullopt);
        m_session.time.toggleMark(time);
    }

    // That of the selection, or else the newest in view, or else the newest.
    void nameMark()
    {
        const Mark mark = std::ranges::max(m_session.time.marks() | std::views::reverse, {}, [this](const Mark &each) {
            return std::pair(each.time == chosenTime(), each.time.touches(m_session.time.visibleRange()));
        });
        auto *dialog = new QInputDialog(&m_shell.widget());
        dialog->setAttribute(Qt::WA_DeleteOnClose);
        dialog->setWindowTitle(tr("Name the mark"));
        dialog->setLabelText(tr("Name:"));
        dialog->setTextValue(QString::fromStdString(mark.name));
        connect(dialog, &QInputDialog::textValueSelected, this, [this, time = mark.time](const QString &name) {
            if (!name.trimmed().isEmpty())
                m_session.time.renameMark(time, name.trimmed().toStdString());
        });
        dialog->open();
    }

    void copy() const
    {
        const QWidget *focused = QApplication::focusWidget();
        if (QAction *own = focused ? copyCommandOf(*focused) : nullptr)
            return own->trigger();
        const auto *label = qobject_cast<const QLabel *>(focused);
        QApplication::clipboard()->setText(label && label->hasSelectedText() ? label->selectedText()
                                                                             : selectionAsText());
    }

    // A row with its headings, or with nothing selected, the answer.
    QString selectionAsText() const
    {
        const Selection &selection = *m_session.selection;
        const Trace &trace = m_session.document.trace();
        const CostsPtr costs = m_session.summaries.scoped();
        QStringList headings;
        QStringList cells;
        const auto put = [&](const QString &heading, const QString &cell) {
            headings << heading;
            cells << cellForClipboard(cell);
        };
        const auto putTime = [&](TimeRange time) {
            put(tr("Since the start (ns)"), QString::number(time.begin - m_session.document.origin()));
            put(tr("Duration (ns)"), QString::number(time.duration()));
        };
        if (m_session.time.area()) {
            putTime(m_session.time.area()->time);
        } else if (selection.span) {
            put(tr("Name"), spanTitle(trace, *selection.span));
            put(tr("Thread"), plain(trace.title(trace.spans.track(*selection.span))));
            putTime(trace.spans.time(*selection.span));
            for (const auto &[key, value] : trace.attributesOf(*selection.span))
                put(cellForClipboard(plain(key)), plain(value));
        } else if (layer() && costs && raw(*selection.layer) < costs->graph().layers.size()) {
            const std::vector<LayerId> layers{*selection.layer};
            for (const Table row =
                     layerTableForPeople(costs, {{layer()->name, layers, costs->totalsOf(layers)}}, "Layer", false);
                 const TableColumn &column : row.columns)
                put(plain(column.title) + (column.isTime() ? " (" + plain(column.exactUnit()) + ")" : ""),
                    plain(column.exactText(0)));
        } else if (costs) {
            const Answer answer = Answer::of(*costs);
            QStringList lines{plain(costs->title() + ": " + answer.latency + ", " + answer.spreadOver(*costs))};
            for (const std::string &sentence : answer.sentences(*costs))
                lines << plain(sentence);
            return cellForClipboard(lines.join('\n')) + '\n';
        }
        return headings.join('\t') + '\n' + cells.join('\t') + '\n';
    }

    Shell &m_shell;
    Session &m_session;
    std::optional<std::string> m_backendSaid;
};

} // namespace

std::unique_ptr<Feature> makeSelectionFeature(Shell &shell)
{
    return std::make_unique<SelectionFeature>(shell);
}

} // namespace layerline
