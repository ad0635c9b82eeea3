#pragma once

#include "model/compare/comparison.h"
#include "views/state/uses.h"

namespace layerline {

// What the selected network is compared with, and the comparison, kept up to date off the UI thread. The new side is
// the selected range if there is one, and otherwise the rest of the capture, with any repeats of it.
class Baseline : public QObject, public Uses<OpenDocument, SelectionState, Summaries, Highlights>
{
    Q_OBJECT

public:
    Baseline(const Uses &state, QObject *parent);

    void setRuns(std::vector<TracePtr> runs, std::string name);
    // The selected network as it is now, or a range of it. That stays put: later inferences of it, each new run of it,
    // and other captures are held against it.
    void keepSelected(std::optional<InferenceRange> range);
    // Further runs of the build on show, until another capture is opened.
    void setRepeats(std::vector<TracePtr> runs, std::string name);
    void clear() { setRuns({}, {}); }

    bool isSet() const { return !m_base.runs.empty(); }
    // It was taken from the capture on show, which has nothing else to compare.
    bool waitsForAnother() const { return m_isOfOpenCapture && !m_comparison && !m_document.isLive(); }
    // Null while there is none, and then whyNone() says why.
    const ComparisonPtr &comparison() const { return m_comparison; }
    QString whyNone() const;

signals:
    void changed();

private:
    struct Base {
        std::vector<TracePtr> runs;
        std::string name;
        std::optional<NetworkId> network; // If it is one network of its one run.
        std::optional<InferenceRange> range;
    };
    struct Question {
        NetworkId network{};
        InferenceRange range;
        Coverage coverage;

        bool operator==(const Question &) const = default;
    };

    static ComparisonPtr answer(const Base &base, const Document &document, const Base &repeats, const Question &asked,
                                const std::stop_token &stop);
    std::optional<Question> question() const;
    void goToNewestRun();
    void follow();
    void forget();
    void adopt(ComparisonPtr comparison);

    Base m_base;
    bool m_isOfOpenCapture = false;
    std::size_t m_networksSeen = 0;
    Base m_repeats;
    std::optional<Question> m_asked;
    SummaryPtr m_askedAt;
    ComparisonPtr m_comparison;
    bool m_isAnswered = false;
    Job m_job;
};

} // namespace layerline
