#pragma once

#include "model/compare/comparison.h"
#include "views/state/uses.h"

namespace layerline {

// What the selected network is compared with, and the comparison, kept up to date off the UI thread. The new side is
// the selected range if there is one, and otherwise the rest of the capture.
class Baseline : public QObject, public Uses<OpenDocument, SelectionState, Summaries, Highlights>
{
    Q_OBJECT

public:
    Baseline(const Uses &state, QObject *parent);

    // Another capture stays the baseline when a new one is opened. A range lasts as long as its network is selected.
    void setCapture(TracePtr trace, const QString &name);
    void setRange(InferenceRange range);
    void clear();

    bool isSet() const { return m_capture || m_range; }
    bool is(const TracePtr &capture) const { return m_capture == capture; }
    // What is on each side.
    QString title() const;
    // Null while there is none, and then whyNone() says why.
    const std::shared_ptr<const Comparison> &comparison() const { return m_comparison; }
    QString whyNone() const;

signals:
    void changed();

private:
    struct Question {
        NetworkId network{};
        InferenceRange range;
        Coverage coverage;

        bool operator==(const Question &) const = default;
    };

    std::optional<Question> question() const;
    void follow();
    void forget();
    void adopt(std::shared_ptr<const Comparison> comparison);

    TracePtr m_capture;
    QString m_name;
    std::optional<InferenceRange> m_range;
    NetworkId m_rangeNetwork{};
    std::optional<Question> m_asked;
    SummaryPtr m_askedAt;
    std::shared_ptr<const Comparison> m_comparison;
    bool m_isAnswered = false;
    Job m_job;
};

} // namespace layerline
