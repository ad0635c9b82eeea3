#pragma once

#include "model/trace/trace_builder.h"

#include <tl/expected.hpp>

#include <span>

namespace layerline {

using Bytes = std::span<const std::uint8_t>;

inline std::string_view asText(Bytes bytes)
{
    return {reinterpret_cast<const char *>(bytes.data()), bytes.size()};
}

inline Bytes asBytes(std::string_view text)
{
    return {reinterpret_cast<const std::uint8_t *>(text.data()), text.size()};
}

template <typename T>
using Result = tl::expected<T, Refusal>;
using Status = Result<void>;

inline tl::unexpected<Refusal> refuse(std::string message)
{
    return tl::unexpected(Refusal{std::move(message)});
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
};

// A format is recognised by this much of a file's start, or by the whole of a smaller file.
constexpr std::size_t recognitionBytes = std::size_t{1} << 20;

struct Format {
    std::string_view description; // As in "Layerline reads ...".
    bool (*recognises)(Bytes head);
    std::unique_ptr<Reader> (*makeReader)(TraceBuilder &builder);
};

} // namespace layerline
