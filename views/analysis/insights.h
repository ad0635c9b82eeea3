#pragma once

#include "model/analysis/findings.h"
#include "model/analysis/latency.h"
#include "views/session.h"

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
        std::vector<LayerId> criticalPath;
    };

    explicit Insights(Session &session);

    // Of the selected network. Null until it is known.
    const std::shared_ptr<const Result> &result() const { return m_result; }

    // Selects what it talks about.
    void select(const Finding &finding);
    // The next outlier after the selected inference, or the one before, going round at the ends.
    void stepThroughOutliers(bool isForward);
    void setWarmUpLeftOut(bool isLeftOut);
    bool isCriticalPathShown() const;
    void setCriticalPathShown(bool isShown);

signals:
    void changed();

private:
    void follow();
    void adopt(std::shared_ptr<const Result> result);
    void emphasise(std::vector<LayerId> layers);

    Session &m_session;
    StatisticsPtr m_analysed;
    std::shared_ptr<const Result> m_result;
    Job m_job;
};

} // namespace layerline
