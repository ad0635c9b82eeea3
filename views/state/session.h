#pragma once

#include "views/state/uses.h"

namespace layerline {

// The owners of one window. It brings them all in line with a new capture or snapshot before any of them signals, and
// steers the views until the user takes over. Only the window has it.
class Session
{
public:
    OpenDocument document;
    SelectionState selection{document};
    VisibleTime time{document, selection};
    Summaries summaries{document, selection};
    Highlights highlights;

    Session();
    UsesAll owners() { return UsesAll(document, selection, time, summaries, highlights); }

    // Starts afresh. A live capture is followed until the user takes over.
    void reset(std::optional<std::filesystem::path> file = {}, bool isLive = false);
    // A later state of the same capture, in which ids mean the same.
    void setSnapshot(TracePtr snapshot);
    void setModel(std::shared_ptr<const AttachedModel> model);
    // The same capture with other ids. The view, the marks and the chosen span stay.
    void replaceCapture(TracePtr trace, std::optional<RepeatedSpan> inferenceSpan = {},
                        std::optional<std::filesystem::path> systemTrace = {});
    void follow();
    // Freezes the view only: the newest snapshot waits.
    void setPaused(bool isPaused);

private:
    void show(Document next);

    void chooseFirstScreen();
    void goToNewest();
    Nanoseconds liveWidth() const;

    TracePtr m_heldBack;
    bool m_hasFirstScreen = false;
};

} // namespace layerline
