#pragma once

#include "app/commands/command_line.h"
#include "app/commands/export.h"
#include "views/kit/panel.h"
#include "views/state/session.h"

#include <QKeySequence>
#include <QMenu>
#include <QVariantMap>

class QSettings;

namespace layerline {

enum class MenuName : std::uint8_t { File, Edit, Device, View, Go, Analyse, Help };

// What a feature may ask of the main window.
class Shell
{
public:
    virtual ~Shell() = default;

    virtual QWidget &widget() = 0; // A parent for dialogs.
    virtual Session &session() = 0;
    virtual QSettings &settings() = 0;
    // False for --screenshot: ask nothing, offer nothing, and report failure with fail().
    virtual bool isInteractive() const = 0;

    // Shortcuts work throughout the window, and are listed under `?`.
    virtual QAction *addCommand(MenuName menu, const QString &text, const QKeySequence &shortcut,
                                std::function<void()> run) = 0;
    virtual QMenu *addSubmenu(MenuName menu, const QString &title) = 0;
    // Offered in the context menu of every view, while it is enabled.
    virtual void addToContextMenu(QAction *action) = 0;
    virtual void addToToolBar(QAction *action) = 0;
    virtual void addToStartPage(QAction *action) = 0;
    virtual void addToStatusBar(QWidget *widget) = 0;

    // As a tab among the tables, before Problems.
    virtual void addTab(Panel *panel) = 0;
    virtual void setTabShown(Panel *panel, bool isShown) = 0;
    virtual void bringForward(Panel *panel) = 0;
    // Beside Inspect.
    virtual void addPage(Panel *panel) = 0;
    // With its title and tools above it.
    virtual QWidget *framed(Panel *panel) = 0;
    // Shows a page in place of the views, taking it over the first time; null goes back to the views.
    virtual void showPage(QWidget *page) = 0;
    // A line of plain text above the views, with a button if `button` has a text. It replaces the one with the same
    // key, an empty text removes it, and closing the capture removes all.
    virtual void showBanner(const QString &key, const QString &text, const QString &button = {},
                            std::function<void()> run = {}) = 0;
    // Shows it in a banner; without interaction, also ends the program with it.
    virtual void fail(const Refusal &refusal) = 0;

    // The file on show, if the capture is one.
    const std::optional<std::filesystem::path> &file() { return session().document->file; }
    virtual void openFile(const std::filesystem::path &path) = 0;
    // In a tab of its own, unless this one is empty or waits for it.
    virtual void openAnother(const std::filesystem::path &path) = 0;
    // Of a folder of builds. It gets a tab of its own, unless this one is empty.
    virtual void openTrend(const std::filesystem::path &folder) = 0;
    // Puts it first among the recent files.
    virtual void rememberFile(const std::filesystem::path &path) = 0;
    // Attaches it, unless the user has chosen a model.
    virtual void suggestModel(const std::filesystem::path &path) = 0;
    // What is on show. Its files are the capture, its model and its baseline: nothing may be written over these.
    virtual ExportSource exportSource() const = 0;
    // Asks every feature, and then shows the start page. Returns false if one refused.
    virtual bool closeCapture() = 0;
    // Closes the capture and resets the session for a live one, whose snapshots the caller gives to the session.
    virtual bool beginLive(const QString &title) = 0;
};

// A part of the window that the others need not know about. It adds its commands and panels when it is constructed.
class Feature : public QObject
{
public:
    // Once, after the window is shown and has begun to open options.file.
    virtual void start(const WindowOptions &) {}
    // The file has been read to its end and the session has it.
    virtual void fileLoaded() {}
    // Before the capture is closed or replaced, or the window closes. The place to ask about unsaved data.
    virtual bool mayCloseCapture() { return true; }
    // Just before the session is reset.
    virtual void captureClosing() {}
    // Returns true if it has dealt with a dropped file, which is otherwise opened as a capture.
    virtual bool takeDroppedFile(const std::filesystem::path &) { return false; }
    // The next file that the user opens belongs with what is on show, and gets no tab of its own.
    virtual bool wantsNextFile() const { return false; }
    virtual void suggestModel(const std::filesystem::path &) {}
    virtual void showTrend(const std::filesystem::path &) {}
    virtual void addToExport(ExportSource &) const {}
    // A screenshot waits for this, as it does for every Job.
    virtual bool isBusy() const { return false; }
};

// Puts a separator before it.
inline void startGroup(QAction *command)
{
    qobject_cast<QMenu *>(command->parent())->insertSeparator(command);
}

// What the user had chosen for the file on show when it was last closed.
QVariantMap choicesFor(Shell &shell);

std::unique_ptr<Feature> makeAnalysisFeature(Shell &shell);
std::unique_ptr<Feature> makeExportsFeature(Shell &shell);
std::unique_ptr<Feature> makeLiveFeature(Shell &shell);
std::unique_ptr<Feature> makeModelsFeature(Shell &shell);
std::unique_ptr<Feature> makePhasesFeature(Shell &shell);
std::unique_ptr<Feature> makeResumingFeature(Shell &shell);
std::unique_ptr<Feature> makeSelectionFeature(Shell &shell);
std::unique_ptr<Feature> makeStepsFeature(Shell &shell);
std::unique_ptr<Feature> makeSystemTraceFeature(Shell &shell);
std::unique_ptr<Feature> makeComparingFeature(Shell &shell);
std::unique_ptr<Feature> makeTrendFeature(Shell &shell);

} // namespace layerline
