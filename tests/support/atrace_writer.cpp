#include "support/atrace_writer.h"

#include "support/proto_writer.h"

#include <fmt/format.h>
#include <zlib.h>

namespace layerline::test {

AtraceWriter &AtraceWriter::on(int pid, int tid)
{
    m_pid = pid;
    m_tid = tid;
    return *this;
}

AtraceWriter &AtraceWriter::mark(std::int64_t time, std::string_view payload)
{
    m_marks.push_back({time, m_pid, m_tid, std::string(payload)});
    return *this;
}

AtraceWriter &AtraceWriter::begin(std::int64_t time, std::string_view name)
{
    return mark(time, fmt::format("B|{}|{}", m_pid, name));
}

std::vector<AtraceWriter::Mark> AtraceWriter::inTimeOrder() const
{
    std::vector<Mark> marks = m_marks;
    std::ranges::stable_sort(marks, {}, &Mark::time);
    return marks;
}

std::string AtraceWriter::text() const
{
    std::string text = "# tracer: nop\n#\n";
    for (const auto &[time, pid, tid, payload] : inTimeOrder()) {
        text += fmt::format("{:>16}-{:<5} ({:5}) [001] ...1 {:5}.{:06}: tracing_mark_write: {}\n",
                            pid == tid ? "main" : "worker", tid, pid, time / 1'000'000, time % 1'000'000, payload);
    }
    return text;
}

std::string AtraceWriter::perfetto() const
{
    using namespace proto;
    constexpr std::size_t marksInRound = 500;
    const std::vector<Mark> marks = inTimeOrder();
    std::string file;
    for (std::size_t first = 0; first < marks.size(); first += marksInRound) {
        std::array<std::string, 4> cpus;
        for (const Mark &mark : marks | std::views::drop(first) | std::views::take(marksInRound))
            cpus.at(mark.time / 7 % 4) += print(mark.time * 1000, mark.tid, mark.payload);
        for (std::size_t cpu = 0; cpu < cpus.size(); ++cpu)
            file += packet(nested(1, number(1, cpu) + cpus.at(cpu)));
    }
    return file;
}

TracePtr AtraceWriter::load() const
{
    return test::load(asBytes(text()));
}

void addNnapiBenchmark(AtraceWriter &writer, std::int64_t start, int executions)
{
    std::int64_t now = start;
    const auto span = [&](int pid, std::int64_t from, std::int64_t to, std::string_view name) {
        writer.on(pid, pid).span(now + from, now + to, name);
    };
    const auto execute = [&](int count) {
        for (int each = 0; each < count; ++each, now += 1000) {
            const int jitter = each * 37 % 50;
            span(100, 10, 980, "[NN_LA_PE]runInference");
            span(100, 20, 40, "[NN_LR_PIO]ANeuralNetworksExecution_setInput");
            span(100, 50, 900 + jitter, "[NN_LR_PE]ANeuralNetworksExecution_compute");
            span(100, 100, 600 + jitter, "AIDL::ndk::IPreparedModel::executeSynchronously::client");
            span(200, 150, 550 + jitter, "AIDL::ndk::IPreparedModel::executeSynchronously::server");
            span(100, 680, 880, "[NN_LC_PCO]softmaxFloat32");
        }
    };
    writer.on(100, 100).begin(now, "[NN_LA_PO]mobilenet");
    span(100, 1'000, 4'000, "[NN_LR_PI]DeviceManager::DeviceManager");
    span(100, 5'000, 11'000, "[NN_LR_PP]ANeuralNetworksModel_finish");
    span(100, 12'000, 42'000, "[NN_LR_PC]ANeuralNetworksCompilation_finish");
    span(100, 15'000, 40'000, "AIDL::ndk::IDevice::prepareModel::client");
    span(200, 17'000, 39'000, "AIDL::ndk::IDevice::prepareModel::server");
    now += 45'000;
    span(100, 0, 2'000, "[NN_LA_PWU]warmUp");
    execute(2);
    span(100, 0, std::int64_t{executions} * 1000 - 1, "[NN_LA_PBM]benchmark");
    execute(executions);
    span(100, 1'000, 3'000, "[NN_LR_PT]ANeuralNetworksModel_free");
    span(300, 500, 2'500, "composite");
    writer.on(100, 100).end(now + 5'000);
}

std::string zlibStream(std::string_view content, int level)
{
    Buffer stream(compressBound(content.size()));
    uLongf size = stream.size();
    if (compress2(stream.data(), &size, asBytes(content).data(), content.size(), level) != Z_OK)
        throw std::bad_alloc();
    return std::string(asText(Bytes(stream).first(size)));
}

std::vector<std::string> sliceList(const Trace &trace)
{
    std::vector<std::string> slices;
    for (const SpanId id : trace.spans.ids()) {
        const Span span = trace.spans[id];
        const char *const state = span.state == SpanState::Instant ? "instant" : "open";
        slices.push_back(fmt::format("{} {}+{}", trace.nameOf(id), span.time.begin,
                                     hasDuration(span.state) ? std::to_string(span.time.duration()) : state));
    }
    std::ranges::sort(slices);
    return slices;
}

} // namespace layerline::test
