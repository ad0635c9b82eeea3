#pragma once

#include "model/document/repeated_span.h"
#include "model/operators/attach.h"
#include "model/statistics/statistics.h"

#include <filesystem>
#include <map>

namespace layerline {

struct AttachedModel {
    std::filesystem::path file;
    Attachment attachment;
    std::shared_ptr<const ModelFile> content; // Kept by the window, to describe a baseline too.
};

// Which inferences count.
struct Coverage {
    std::uint32_t skip = 0; // Of each network's first.
    bool leavesOutWarmUp = false;
    std::map<NetworkId, InferenceRange> ranges; // For its network, one of these stands in place of the above.

    InferenceRange rangeIn(const Trace &trace, NetworkId network) const;
    bool operator==(const Coverage &) const = default;
};

// A stretch of time that the user has named.
struct Mark {
    TimeRange time;
    std::string name;

    bool operator==(const Mark &) const = default;
};

// A capture with its model and the user's choices. Every view, command and export starts from one.
class Document
{
public:
    explicit Document(TracePtr recorded = std::make_shared<const Trace>()) { setRecorded(std::move(recorded)); }

    std::optional<std::filesystem::path> file;        // Empty for a live capture.
    std::optional<std::filesystem::path> systemTrace; // It is a part of recorded().
    Coverage coverage;
    std::optional<RepeatedSpan> inferenceSpan; // If the user chose it, recorded() has these for its inferences.
    std::optional<Nanoseconds> budget;         // The latency that no inference should pass.

    // With what the model adds. Ids mean the same as in recorded(), though there may be more layers.
    const TracePtr &trace() const { return m_described; }
    // As it was read. Comparisons start from this, so that a model on one side cannot sway them.
    const TracePtr &recorded() const { return m_recorded; }
    void setRecorded(TracePtr recorded);
    const std::shared_ptr<const AttachedModel> &model() const { return m_model; }
    void setModel(std::shared_ptr<const AttachedModel> model);

    InferenceRange rangeOf(NetworkId network) const { return coverage.rangeIn(*m_recorded, network); }
    std::string name() const { return file ? file->filename().string() : "Live capture"; }
    // Nothing may be written over these.
    std::vector<std::filesystem::path> files() const;

private:
    TracePtr m_recorded;
    TracePtr m_described;
    std::shared_ptr<const AttachedModel> m_model;
};

} // namespace layerline
