#pragma once

#include "model/analysis/findings.h"
#include "model/statistics/latency.h"
#include "views/state/session.h"

namespace layerline {

// The analysis of the session's network, kept up to date off the UI thread, and marked in the session's annotations.
class Insights : public QObject
{
    Q_OBJECT

public:
    struct Result {
        UsualTimes usual;
        std::vector<Finding> findings;
        std::optional<WarmUp> warmUp;
        std::vector<InferenceId> outliers;
        std::optional<InferenceId> slowest;
        std::vector<LayerId> criticalPath;
    };

    Insights(Session &session, QObject *parent);

    // Of the selected network. Null until it is known.
    const std::shared_ptr<const Result> &result() const { return m_result; }

    // Selects what it talks about.
    void select(const Finding &finding);
    // The next outlier after the selected inference, or the one before, going round at the ends. With none, the
    // slowest inference.
    void stepThroughOutliers(bool isForward);
    bool isWarmUpLeftOut() const { return m_session.skippedInferences() > 0; }
    // Whether the switch has anything to do.
    bool hasWarmUp() const { return isWarmUpLeftOut() || (m_result && m_result->warmUp); }
    void setWarmUpLeftOut(bool isLeftOut);
    void setCriticalPathShown(bool isShown);

signals:
    void changed();

private:
    void follow();
    void adopt(std::shared_ptr<const Result> result);
    void annotate();

    Session &m_session;
    StatisticsPtr m_analysed;
    std::shared_ptr<const Result> m_result;
    std::vector<LayerId> m_findingLayers; // Emphasised for as long as one of them is selected.
    bool m_showsCriticalPath = false;
    Job m_job;
};

} // namespace layerline
