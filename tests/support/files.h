#pragma once

#include "decoder/io/reader.h"

#include <nlohmann/json_fwd.hpp>

#include <filesystem>

namespace layerline::test {

std::filesystem::path sourcePath(std::string_view relative);
std::filesystem::path builtProgram(std::string_view name);

// Real captures with expected results, in shared/samples beside the checkout. They are not part of the project.
std::filesystem::path samplePath(std::string_view relative);
bool haveSamples();

#define SKIP_WITHOUT_SAMPLES()                                                                                         \
    if (!layerline::test::haveSamples())                                                                               \
    QSKIP("The samples are not beside this checkout, in ../shared/samples.")

Buffer readFile(const std::filesystem::path &path);
nlohmann::json readJson(const std::filesystem::path &path);

// A folder that is removed with all it holds.
class ScratchFolder
{
public:
    ScratchFolder();
    ScratchFolder(const ScratchFolder &) = delete;
    ~ScratchFolder();

    std::filesystem::path operator/(std::string_view name) const { return m_path / name; }
    std::filesystem::path write(std::string_view name, Bytes content) const;

private:
    std::filesystem::path m_path;
};

struct ProgramResult {
    int exitCode = 0; // -1 after a crash or a time-out.
    std::string output;
    std::string errors;
};

// Runs it with no display.
ProgramResult runProgram(const std::filesystem::path &program, const std::vector<std::string> &arguments);
ProgramResult runLayerline(const std::vector<std::string> &arguments);

// These two throw the refusal, which fails the test with its message.
TracePtr load(const std::filesystem::path &path);
TracePtr load(Bytes content, std::size_t pieceBytes = recognitionBytes);

// Everything that a trace holds, as text, for comparing two.
std::string fingerprint(const Trace &trace);
// The kinds of its problems, sorted, each once, with spaces between.
std::string problemKinds(const Trace &trace);

} // namespace layerline::test
