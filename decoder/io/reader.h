#pragma once

#include "decoder/io/stages.h"
#include "model/base/bytes.h"
#include "model/trace/trace_builder.h"

#include <tl/expected.hpp>

#include <filesystem>

namespace layerline {

template <typename T>
using Result = tl::expected<T, Refusal>;
using Status = Result<void>;

inline tl::unexpected<Refusal> refuse(std::string message)
{
    return tl::unexpected(Refusal{std::move(message)});
}

// A refusal whose message starts with the file's name.
inline tl::unexpected<Refusal> refuse(const std::filesystem::path &file, const std::string &message)
{
    return refuse((file == "-" ? "standard input" : file.string()) + ": " + message);
}

// Turns the bytes of one format into a trace. The result does not depend on where the bytes are cut. Damage goes to
// the builder's problems; a refusal is for input of which nothing can be used, and ends the reading.
class Reader
{
public:
    virtual ~Reader() = default;

    virtual Status feed(Bytes bytes) = 0;
    // Passes on what is held back only in case more follows. For live streams, where the pause may be long.
    virtual void flush() {}
    // From a reader that holds everything back until the end: a trace of its own, of what was read so far.
    virtual TracePtr preview() { return nullptr; }
    virtual Status finish() = 0;
    // In place of finish(), when reading was stopped.
    virtual Status finishEarly() { return finish(); }
};

// A reader in two stages, which can have a thread each. The first never touches the builder.
class TwoStageReader : public Reader
{
public:
    // The first stage. It hands `later` the steps of the second, which own their data. Those that have not run by
    // finishEarly() never do.
    virtual Status scan(Bytes bytes, const Later &later) = 0;
    Status feed(Bytes bytes) final { return scan(bytes, atOnce); }
};

// A format is recognised by this much of a file's start, or by the whole of a smaller file. In a longer text, each
// further stretch of this size is tried too.
constexpr std::size_t recognitionBytes = std::size_t{1} << 20;

struct Format {
    std::string_view description; // As in "Layerline reads ...".
    bool (*recognises)(Bytes head);
    std::unique_ptr<Reader> (*makeReader)(TraceBuilder &builder);
    bool opensItsFile = false; // Otherwise it may come after any number of other lines.
};

template <typename ConcreteReader>
std::unique_ptr<Reader> makeReaderOf(TraceBuilder &builder)
{
    return std::make_unique<ConcreteReader>(builder);
}

} // namespace layerline
