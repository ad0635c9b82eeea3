#include "app/export/plan.h"
#include "decoder/formats/perfetto/schema.h"
#include "decoder/system/carried_problems.h"

#include <absl/container/flat_hash_map.h>

#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/io/zero_copy_stream_impl.h>

#include <deque>
#include <queue>

namespace layerline::exports {
namespace {

using namespace perfetto;

class PerfettoWriter
{
public:
    PerfettoWriter(const Trace &trace, std::ostream &output)
        : m_trace(trace), m_plan(planExport(trace)), m_describer(trace), m_blocks(&output), m_output(&m_blocks)
    {
    }

    void write()
    {
        m_packet.set_sequence_flags(StateCleared);
        m_packet.set_first_packet_on_sequence(true);
        emit();
        for (const Problem &found : m_trace.problems) {
            if (const auto name = metadataNameOf(found)) {
                pb::ChromeEventBundle::Metadata &metadata = *m_packet.mutable_chrome_events()->add_metadata();
                metadata.set_name(*name);
                metadata.set_string_value(found.message);
                emit();
            }
        }
        for (const ProcessId process : idsBetween<ProcessId>(0, m_plan.processes.size()))
            describe(process);
        for (std::size_t row = 0; row < m_plan.rows.size(); ++row)
            describeRow(row);
        writeSpans();
        for (std::size_t counter = 0; counter < m_trace.counters.size(); ++counter)
            writeCounter(m_trace.counters[counter], rowUuid(m_plan.rows.size()) + counter);
    }

private:
    using Ids = absl::flat_hash_map<std::string_view, std::uint64_t>;
    using InternTable = pb::InternedText *(pb::InternedData::*)();

    static std::uint64_t uuidOf(ProcessId process) { return std::uint64_t{raw(process)} + 1; }
    std::uint64_t rowUuid(std::size_t row) const { return m_plan.processes.size() + 1 + row; }

    void emit()
    {
        m_packet.set_trusted_packet_sequence_id(1);
        m_output.WriteTag(packetKey);
        m_output.WriteVarint64(m_packet.ByteSizeLong());
        m_packet.SerializeWithCachedSizes(&m_output);
        m_packet.Clear();
    }

    std::uint64_t intern(Ids &ids, InternTable table, std::string_view text)
    {
        if (const auto found = ids.find(text); found != ids.end())
            return found->second;
        const std::uint64_t id = ids.size() + 1;
        pb::InternedText &entry = *(m_packet.mutable_interned_data()->*table)();
        entry.set_iid(id);
        entry.set_text(std::string(text));
        return ids[m_texts.emplace_back(text)] = id;
    }

    void describe(ProcessId process)
    {
        const PlannedProcess &planned = m_plan.processes[raw(process)];
        pb::TrackDescriptor &track = *m_packet.mutable_track_descriptor();
        track.set_uuid(uuidOf(process));
        track.mutable_process()->set_pid(planned.pid);
        if (!planned.name.empty())
            track.mutable_process()->set_process_name(planned.name);
        emit();
    }

    void describeRow(std::size_t position)
    {
        const Row &row = m_plan.rows[position];
        pb::TrackDescriptor &track = *m_packet.mutable_track_descriptor();
        track.set_uuid(rowUuid(position));
        if (row.isThread) {
            track.mutable_thread()->set_pid(m_plan.processes[raw(row.process)].pid);
            track.mutable_thread()->set_tid(row.tid);
            if (!row.name.empty())
                track.mutable_thread()->set_thread_name(row.name);
        } else {
            track.set_parent_uuid(row.beside ? rowUuid(*row.beside) : uuidOf(row.process));
            track.set_name(row.name);
        }
        emit();
    }

    pb::TrackEvent &startEvent(EventType type, std::uint64_t track, Nanoseconds time)
    {
        m_packet.set_timestamp(time + m_plan.shift);
        pb::TrackEvent &event = *m_packet.mutable_track_event();
        event.set_type(type);
        event.set_track_uuid(track);
        return event;
    }

    // Events at the same time keep their order in the file, so an end is written before a begin at its time.
    void writeSpans()
    {
        using End = std::pair<Nanoseconds, std::uint64_t>;
        std::priority_queue<End, std::vector<End>, std::greater<>> ends;
        const auto closeUntil = [&](Nanoseconds time) {
            for (; !ends.empty() && ends.top().first <= time; ends.pop()) {
                startEvent(SliceEnd, ends.top().second, ends.top().first);
                emit();
            }
        };
        visitInTimeOrder(m_plan, m_trace.spans, [&](std::size_t row, SpanId id) {
            const Span span = m_trace.spans[id];
            closeUntil(span.time.begin);
            const bool isInstant = span.state == SpanState::Instant;
            label(startEvent(isInstant ? InstantEvent : SliceBegin, rowUuid(row), span.time.begin), id);
            emit();
            if (hasDuration(span.state))
                ends.emplace(span.time.end, rowUuid(row));
            return !m_output.HadError();
        });
        closeUntil(maxTime);
    }

    void label(pb::TrackEvent &event, SpanId span)
    {
        const SpanDescriber::Description &description = m_describer.describe(span);
        m_packet.set_sequence_flags(NeedsState);
        event.set_name_iid(intern(m_names, &pb::InternedData::add_event_names, description.name));
        if (!description.category.empty())
            event.add_category_iids(
                intern(m_categories, &pb::InternedData::add_event_categories, description.category));

        const auto annotate = [&](std::string_view key) -> pb::DebugAnnotation & {
            pb::DebugAnnotation &annotation = *event.add_debug_annotations();
            annotation.set_name_iid(intern(m_keys, &pb::InternedData::add_debug_annotation_names, key));
            return annotation;
        };
        if (description.inference)
            annotate(SpanDescriber::inferenceKey).set_int_value(raw(*description.inference));
        for (const SpanDescriber::Argument &argument : description.arguments) {
            pb::DebugAnnotation &annotation = annotate(argument.key);
            if (argument.isShared) {
                annotation.set_string_value_iid(
                    intern(m_values, &pb::InternedData::add_debug_annotation_string_values, argument.value));
            } else {
                annotation.set_string_value(std::string(argument.value));
            }
        }
    }

    void writeCounter(const Counter &counter, std::uint64_t uuid)
    {
        if (counter.samples.empty())
            return;
        pb::TrackDescriptor &track = *m_packet.mutable_track_descriptor();
        track.set_uuid(uuid);
        track.set_parent_uuid(uuidOf(counter.info.process));
        track.set_name(counter.info.name);
        track.mutable_counter()->set_unit_name(counter.info.units);
        emit();
        for (const Sample &sample : counter.samples.values()) {
            startEvent(CounterEvent, uuid, sample.time).set_double_counter_value(sample.value);
            emit();
        }
    }

    const Trace &m_trace;
    Plan m_plan;
    SpanDescriber m_describer;
    google::protobuf::io::OstreamOutputStream m_blocks;
    google::protobuf::io::CodedOutputStream m_output;
    pb::TracePacket m_packet;
    std::deque<std::string> m_texts; // What the keys of the next four refer to.
    Ids m_names;
    Ids m_categories;
    Ids m_keys;
    Ids m_values;
};

} // namespace

void writePerfetto(const Trace &trace, std::ostream &output)
{
    PerfettoWriter(trace, output).write();
}

} // namespace layerline::exports
