#pragma once

#include "model/document/document.h"
#include "model/trace/entity_index.h"
#include "views/kit/job.h"

#include <QObject>

namespace layerline {

// Owns the document on show. There always is one: an empty trace when nothing is open.
class OpenDocument : public QObject
{
    Q_OBJECT

public:
    const Document &operator*() const { return m_document; }
    const Document *operator->() const { return &m_document; }
    const Trace &trace() const { return *m_document.trace(); }
    Nanoseconds origin() const { return m_origin.value_or(0); } // What the ruler calls zero.
    // Made off the UI thread, so null for a moment, and while data arrives a little behind trace().
    const std::shared_ptr<const EntityIndex> &entities() const { return m_entities; }
    void setLeavesOutWarmUp(bool leavesOut);
    void setBudget(std::optional<Nanoseconds> budget);

    bool isLive() const { return m_isLive && !trace().isComplete; }
    bool isFollowing() const { return isLive() && m_isFollowing; }
    bool isPaused() const { return m_isPaused; }
    // The user has chosen something, so the views no longer move by themselves.
    void takeOver();

signals:
    void wasReset(); // Then changed() follows.
    void changed();
    void entitiesChanged();
    void liveStateChanged();
    void coverageChanged();
    void budgetChanged();

private:
    friend class Session; // It replaces the document, and tells the views once every owner agrees with it.
    void clear(bool isLive);
    void adopt(Document document);

    Document m_document;
    std::optional<Nanoseconds> m_origin;
    std::shared_ptr<const EntityIndex> m_entities;
    Job m_entitiesJob;
    bool m_isLive = false;
    bool m_isFollowing = true;
    bool m_isPaused = false;
    bool m_userHasActed = false;
};

} // namespace layerline
