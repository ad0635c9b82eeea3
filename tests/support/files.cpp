#include "support/files.h"

#include "decoder/loader.h"

#include <QProcess>
#include <QTemporaryDir>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include <fstream>
#include <set>

namespace layerline::test {
namespace {

TracePtr orThrow(const Result<TracePtr> &trace)
{
    if (!trace)
        throw std::runtime_error(trace.error().message);
    return *trace;
}

template <typename Id>
std::string textOf(const std::optional<Id> &id)
{
    return id ? std::to_string(static_cast<std::int64_t>(*id)) : "-";
}

} // namespace

std::filesystem::path sourcePath(std::string_view relative)
{
    return std::filesystem::path(SOURCE_DIR) / relative;
}

std::filesystem::path builtProgram(std::string_view name)
{
    return std::filesystem::path(BUILD_DIR) / name;
}

std::filesystem::path samplePath(std::string_view relative)
{
    return sourcePath("../shared/samples") / relative;
}

bool haveSamples()
{
    return std::filesystem::exists(samplePath(""));
}

Buffer readFile(const std::filesystem::path &path)
{
    Buffer content(std::filesystem::file_size(path));
    std::ifstream(path, std::ios::binary)
        .read(reinterpret_cast<char *>(content.data()), static_cast<std::streamsize>(content.size()));
    return content;
}

nlohmann::json readJson(const std::filesystem::path &path)
{
    return nlohmann::json::parse(readFile(path));
}

ScratchFolder::ScratchFolder()
{
    QTemporaryDir folder;
    folder.setAutoRemove(false);
    m_path = folder.path().toStdString();
}

ScratchFolder::~ScratchFolder()
{
    std::error_code ignored;
    std::filesystem::remove_all(m_path, ignored);
}

std::filesystem::path ScratchFolder::write(std::string_view name, Bytes content) const
{
    std::ofstream(*this / name, std::ios::binary) << asText(content);
    return *this / name;
}

ProgramResult runProgram(const std::filesystem::path &program, const std::vector<std::string> &arguments)
{
    QStringList list;
    for (const std::string &argument : arguments)
        list << QString::fromStdString(argument);
    QProcessEnvironment environment = QProcessEnvironment::systemEnvironment();
    for (const char *name : {"DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"})
        environment.remove(name);
    QProcess process;
    process.setProcessEnvironment(environment);
    process.start(QString::fromStdString(program.string()), list);
    const bool exited = process.waitForFinished(120'000) && process.exitStatus() == QProcess::NormalExit;
    return {exited ? process.exitCode() : -1, process.readAllStandardOutput().toStdString(),
            process.readAllStandardError().toStdString()};
}

ProgramResult runLayerline(const std::vector<std::string> &arguments)
{
    return runProgram(builtProgram("layerline"), arguments);
}

TracePtr load(const std::filesystem::path &path)
{
    return orThrow(loadFile(path));
}

TracePtr load(Bytes content, std::size_t pieceBytes)
{
    return orThrow(loadBytes(content, pieceBytes));
}

std::string fingerprint(const Trace &trace)
{
    std::string text = fmt::format("{}, {} facts\n", trace.format, trace.facts.size());
    for (const NetworkId id : trace.networkIds()) {
        const Network &network = trace[id];
        text += fmt::format("{} in {} from {} to {}\n", trace.title(id), trace.title(network.info.process),
                            textOf(network.info.loadedAt), textOf(network.info.unloadedAt));
        for (const Layer &layer : network.graph->layers) {
            text += fmt::format("layer {} on {} after {}\n", layer.name, layer.backend.value_or("-"),
                                fmt::join(layer.inputs | std::views::transform(raw<LayerId>), ","));
        }
        for (const Inference &inference : network.inferences.values())
            text += fmt::format("inference {} {} {}\n", inference.latency, raw(inference.span), inference.memberCount);
    }
    for (const SpanId id : trace.spans.ids()) {
        const Span span = trace.spans[id];
        const auto guids = trace.spans.extras(id).guids;
        text += fmt::format("span {} {} {} {} {} layer {} guid {}\n", trace.nameOf(id), span.time.begin, span.time.end,
                            raw(span.state), trace.title(span.track), textOf(trace[span.site].layer),
                            guids ? raw(guids->entity) : 0);
        for (const auto &[key, value] : trace.attributesOf(id))
            text += fmt::format("  {}={}\n", key, value);
    }
    for (const Counter &counter : trace.counters)
        text += fmt::format("counter {} {} {}\n", counter.info.name, counter.samples.size(), counter.sum());
    for (const Problem &found : trace.problems)
        text += fmt::format("problem {} {} {} {}\n", found.kind, found.count, textOf(found.offset), found.message);
    return text;
}

std::string problemKinds(const Trace &trace)
{
    std::set<std::string> kinds;
    for (const Problem &found : trace.problems)
        kinds.insert(found.kind);
    return fmt::format("{}", fmt::join(kinds, " "));
}

} // namespace layerline::test
