#include "app/window/feature.h"

#include "views/phases/phases_panel.h"

#include <QActionGroup>
#include <QMenu>

namespace layerline {
namespace {

class PhasesFeature : public Feature
{
public:
    explicit PhasesFeature(Shell &shell)
        : m_shell(shell),
          m_phases(shell.session().owners()),
          m_panel(std::make_unique<PhasesPanel>(shell.session().owners(), m_phases)),
          m_menu(shell.addSubmenu(MenuName::View, tr("&NNAPI")))
    {
        shell.addTab(m_panel.get());
        buildMenu();
        connect(&m_phases, &Phases::resultChanged, this, &PhasesFeature::offer);
        offer();
    }

    void start(const WindowOptions &options) override { m_comesForward = !options.panel; }

    void captureClosing() override
    {
        m_wasOffered = false;
        m_comesForward = true;
    }

private:
    void buildMenu()
    {
        addItem(tr("&Phases table"), [this] { m_shell.bringForward(m_panel.get()); });
        m_menu->addSeparator();
        auto *colourings = new QActionGroup(this);
        for (const auto &[text, colouring] : {std::pair(tr("Colour by &layer"), Phases::Colouring::Layer),
                                              {tr("Colour by p&hase"), Phases::Colouring::Phase},
                                              {tr("Colour by &name"), Phases::Colouring::Name}}) {
            colourings->addAction(addSwitch(
                text, [this, wanted = colouring] { return m_phases.colouring() == wanted; },
                [this, wanted = colouring] { m_phases.setColouring(wanted); }));
        }
        m_menu->addSeparator();
        addSwitch(
            tr("&Only NNAPI spans"), [this] { return m_phases.hidesOthers(); },
            [this] { m_phases.setHidesOthers(!m_phases.hidesOthers()); });
        addSwitch(
            tr("Count by &AOSP's rules"), [this] { return m_phases.followsAosp(); },
            [this] { m_phases.setFollowsAosp(!m_phases.followsAosp()); });
    }

    QAction *addItem(const QString &text, std::function<void()> run)
    {
        QAction *action = m_menu->addAction(text, this, std::move(run));
        action->setObjectName(QString(text).remove('&'));
        return action;
    }

    QAction *addSwitch(const QString &text, std::function<bool()> isOn, std::function<void()> run)
    {
        QAction *action = addItem(text, std::move(run));
        action->setCheckable(true);
        connect(m_menu, &QMenu::aboutToShow, this, [action, isOn = std::move(isOn)] { action->setChecked(isOn()); });
        return action;
    }

    // The table is what an NNAPI trace is opened for, so it comes to the front, once, leaving the keys where they are.
    void offer()
    {
        const bool hasMarks = m_phases.result() != nullptr;
        // Between two previews of a file there is no result for a moment.
        if (!hasMarks && m_wasOffered)
            return;
        m_menu->setEnabled(hasMarks);
        m_shell.setTabShown(m_panel.get(), hasMarks);
        if (!hasMarks || std::exchange(m_wasOffered, true) || !m_comesForward)
            return;
        QWidget *focused = m_shell.widget().focusWidget();
        m_shell.bringForward(m_panel.get());
        if (focused && focused->isVisible())
            focused->setFocus();
    }

    Shell &m_shell;
    Phases m_phases;
    std::unique_ptr<PhasesPanel> m_panel; // It refers to m_phases, so it must not wait for the window to delete it.
    QMenu *m_menu;
    bool m_wasOffered = false;
    bool m_comesForward = true;
};

} // namespace

std::unique_ptr<Feature> makePhasesFeature(Shell &shell)
{
    return std::make_unique<PhasesFeature>(shell);
}

} // namespace layerline
