#pragma once

#include "decoder/formats/perfetto/schema.h"
#include "model/base/bytes.h"

#include <array>
#include <optional>

namespace layerline::perfetto {

// A packet that holds a slice's begin or end, or an instant, with interned names and nothing else. Nearly all of a
// trace of track events are such, and reading their few fields directly takes a fifth of the time of the generated
// parser.
struct UsualEvent {
    struct Annotation {
        enum class Kind : std::uint8_t { Text, Interned, Integer };

        std::uint64_t name = 0;
        Kind kind = Kind::Text;
        std::uint64_t number = 0;
        std::string_view text;
    };

    std::uint64_t timestamp = 0;
    std::uint32_t sequence = 0;
    std::uint64_t type = 0; // An EventType.
    std::optional<std::uint64_t> track;
    std::uint64_t name = 0;
    std::optional<std::uint64_t> category;
    std::array<Annotation, 16> annotations;
    std::size_t annotationCount = 0;

    // False for any other packet, and then the members mean nothing.
    bool read(Bytes packet);
};

} // namespace layerline::perfetto
