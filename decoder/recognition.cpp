#include "decoder/loader.h"

#include "decoder/formats/formats.h"
#include "decoder/io/file_source.h"
#include "model/base/parsing.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <deque>

namespace layerline {
namespace {

constexpr std::size_t maxLogBytes = std::size_t{1} << 30;

// What users open by mistake, by the bytes that such a file starts with.
std::optional<std::string> adviceFor(std::string_view head)
{
    using namespace std::string_view_literals;
    struct Sign {
        std::size_t offset;
        std::string_view bytes;
        std::string_view what;
    };
    constexpr std::array<Sign, 9> archives{{{0, "PK\x03\x04", "an archive inside another"},
                                            {0, "7z\xbc\xaf", "a 7z archive"},
                                            {257, "ustar\0"sv, "an archive inside another"},
                                            {257, "ustar  \0"sv, "an archive inside another"},
                                            {0, "\xfd\x37zXZ", "compressed with xz"},
                                            {4, "1AY&SY", "compressed with bzip2"},
                                            {0, "\x04\x22\x4d\x18", "compressed with lz4"},
                                            {0, "\x1f\x8b\x08", "compressed twice"},
                                            {0, "\x28\xb5\x2f\xfd", "compressed twice"}}};
    const auto has = [&](std::size_t offset, std::string_view bytes) {
        return head.substr(std::min(offset, head.size())).starts_with(bytes);
    };
    for (const Sign &sign : archives) {
        if (has(sign.offset, sign.bytes))
            return fmt::format("This is {}. Unpack it, and open the capture inside.", sign.what);
    }
    if (has(4, "TFL3"))
        return "This is a TFLite model, which holds no times. Open a capture of it, and give this file as its --model.";
    return std::nullopt;
}

// The first to recognise a file gets it, so those with the surest signs come first.
const std::array formats{
    llcapFormat(),        armNnStreamFormat(),  execuTorchFormat(),     liteRtProtobufFormat(), perfettoFormat(),
    tensorRtJsonFormat(), chromeFormat(),       atraceFormat(),         liteRtTextFormat(),     armNnProfilerFormat(),
    tensorRtLogFormat(),  openVinoJsonFormat(), openVinoTextFormat(),   velaFormat(),           qnnFormat(),
    rknnFormat(),         liteRtMicroFormat(),  chromeFragmentFormat(),
};

// For a text that holds no profile, but shows what its user had in mind.
std::optional<std::string_view> adviceForText(std::string_view text)
{
    if (contains(text, "Event Stats - Name"))
        return "This is Arm NN's Event Stats table, which holds only averages. Include the Event Sequence table that "
               "comes before it.";
    if (contains(text, "ArmNN v"))
        return "The text holds no profile. For one from Arm NN, run ExecuteNetwork with -e, or the delegate with "
               "enable-internal-profiling, and keep all of its output, from the line \"ArmNN\": { on.";
    if (contains(text, "\"startEnqMs\"") || contains(text, "\"startComputeMs\""))
        return "These are trtexec's --exportTimes, which have no layers. Open the file of --exportProfile.";
    if (contains(text, "TensorRT.trtexec") || contains(text, "GPU Compute Time"))
        return "This log of trtexec has no layers. Run it with --dumpProfile --separateProfileRun.";
    if (contains(text, "Execution results") && contains(text, "Command line parameters"))
        return "This report of benchmark_app has no layers. Open benchmark_average_counters_report, which -report_type "
               "average_counters writes beside it.";
    if (contains(text, "[Step 1/11]") || contains(text, "[Step 11/11]"))
        return "This log of benchmark_app has no layers. Run it with -pc.";
    if (contains(text, "Total Time(us):") || contains(text, "Total Time(us) :"))
        return "This output of RKNN has no layers. Call init_runtime with perf_debug=True, then eval_perf.";
    if (contains(text, "Network summary for") && contains(text, "Accelerator configuration"))
        return "This output of Vela has no layers. Run it with --verbose-performance.";
    return std::nullopt;
}

std::vector<std::string_view> descriptions()
{
    std::vector<std::string_view> all;
    for (const Format &format : formats) {
        if (std::ranges::count(all, format.description) == 0)
            all.push_back(format.description);
    }
    return all;
}

tl::unexpected<Refusal> refuseUnknown(std::optional<std::string_view> advice)
{
    return refuse(advice ? std::string(*advice)
                         : fmt::format("The format is unknown. Open one of these, plain, compressed with gzip or zstd, "
                                       "or alone in a zip or tar archive: {}.",
                                       fmt::join(descriptions(), "; ")));
}

// A profile is often printed last. This holds a long text until some stretch of it is recognised, and then gives that
// format's reader all of it: the lines before a profile may say which layers fell back, and why.
class LongTextReader final : public Reader
{
public:
    explicit LongTextReader(TraceBuilder &builder) : m_builder(builder) {}

    Status feed(Bytes bytes) override
    {
        if (m_reader)
            return m_reader->feed(bytes);
        return m_stretch.append(asText(bytes)).size() < recognitionBytes ? Status() : search();
    }

    TracePtr preview() override { return m_reader ? m_reader->preview() : nullptr; }

    Status finish() override
    {
        return (m_reader ? Status() : search()).and_then([&] {
            return m_reader ? m_reader->finish() : refuseUnknown(m_advice);
        });
    }

private:
    Status search()
    {
        // Stretches overlap, since a format's sign may lie across two.
        constexpr std::size_t overlapBytes = 4096;
        const std::string text = m_overlap + m_stretch;
        m_overlap = text.substr(text.size() - std::min(text.size(), overlapBytes));
        m_passed.push_back(std::exchange(m_stretch, {}));
        const auto format = std::ranges::find_if(
            formats, [&](const Format &each) { return !each.opensItsFile && each.recognises(asBytes(text)); });
        if (format == formats.end()) {
            m_advice = m_advice ? m_advice : adviceForText(text);
            if (m_passed.size() * recognitionBytes > maxLogBytes)
                return refuse(fmt::format(
                    "The first {} MiB of this text hold no profile. If one follows, remove what comes before it.",
                    maxLogBytes >> 20));
            return {};
        }
        m_reader = format->makeReader(m_builder);
        Status status;
        for (; status && !m_passed.empty(); m_passed.pop_front())
            status = m_reader->feed(asBytes(m_passed.front()));
        return status;
    }

    TraceBuilder &m_builder;
    std::deque<std::string> m_passed;
    std::string m_overlap;
    std::string m_stretch;
    std::optional<std::string_view> m_advice;
    std::unique_ptr<Reader> m_reader;
};

} // namespace

bool isSystemTraceFile(const std::filesystem::path &path)
{
    // A pipe can be read only once.
    if (std::error_code ignored; !std::filesystem::is_regular_file(path, ignored))
        return false;
    const Result<std::unique_ptr<FileSource>> source = FileSource::open(path);
    const Bytes head = source ? (*source)->next() : Bytes();
    const auto *format =
        std::ranges::find_if(formats, [&](const Format &each) { return !head.empty() && each.recognises(head); });
    return format != formats.end() &&
           (format->recognises == perfettoFormat().recognises || format->recognises == atraceFormat().recognises);
}

std::optional<CompanionFormat> companionFormatOf(Bytes head)
{
    // Each shows its sign at once. Further down it would only be quoted.
    constexpr std::size_t signBytes = 4096;
    for (const CompanionFormat &format : {openVinoGraphFormat(), tensorRtGraphFormat(), velaSummaryFormat()}) {
        if (format.recognises(asText(head).substr(0, signBytes)))
            return format;
    }
    return std::nullopt;
}

Result<std::unique_ptr<Reader>> makeReader(Bytes head, TraceBuilder &builder)
{
    if (trimmed(asText(head)).empty() && head.size() < recognitionBytes) {
        return refuse("The file is empty. ONNX Runtime writes its profile only when the session ends, or at "
                      "end_profiling(). For Arm NN, check that m_EnableProfiling and m_FileOnly are set and that the "
                      "application got as far as creating its runtime.");
    }
    // An archive comes first: a capture inside one would be recognised, and reported as damaged.
    if (const std::optional<std::string> advice = adviceFor(asText(head)))
        return refuse(*advice);
    for (const Format &format : formats) {
        if (format.recognises(head))
            return format.makeReader(builder);
    }
    if (const std::optional<CompanionFormat> companion = companionFormatOf(head))
        return refuse(std::string(companion->advice));
    if (head.size() >= recognitionBytes && asText(head).find('\0') == std::string_view::npos)
        return makeReaderOf<LongTextReader>(builder);
    if (mayBeOnnx(head))
        return refuse("This is no capture, and may be an ONNX model, which holds no times. Open a profile of it, and "
                      "give this file as its --model.");
    return refuseUnknown(adviceForText(asText(head)));
}

} // namespace layerline
