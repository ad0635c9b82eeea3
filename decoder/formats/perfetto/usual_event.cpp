#include "decoder/formats/perfetto/usual_event.h"

#include <utility>

namespace layerline::perfetto {

namespace {

constexpr std::uint32_t numberKey(int field)
{
    return field << 3;
}

constexpr std::uint32_t bytesKey(int field)
{
    return field << 3 | 2;
}

// Calls `visit(key, number, bytes)` for each field. False if that returns false, or one is neither of the two.
template <typename Visit>
bool forEachField(Bytes message, Visit visit)
{
    const std::uint8_t *next = message.data();
    const std::uint8_t *const end = next + message.size();
    const auto takeNumber = [&](std::uint64_t &number) {
        number = 0;
        for (int shift = 0; next != end && shift < 64; shift += 7) {
            number |= std::uint64_t{*next & 0x7FU} << shift;
            if (*next++ < 0x80)
                return true;
        }
        return false;
    };
    for (std::uint64_t key = 0, number = 0; next != end;) {
        if (!takeNumber(key) || !takeNumber(number))
            return false;
        const std::uint64_t length = key % 8 == bytesKey(0) ? number : 0;
        if (length > static_cast<std::uint64_t>(end - next) || !visit(key, number, Bytes(next, length)))
            return false;
        next += length;
    }
    return true;
}

bool readAnnotation(Bytes message, UsualEvent::Annotation &annotation)
{
    using Source = pb::DebugAnnotation;
    using enum UsualEvent::Annotation::Kind;
    annotation.name = 0;
    bool hasValue = false;
    const auto take = [&](std::uint64_t key, std::uint64_t number, Bytes bytes) {
        if (key == numberKey(Source::kNameIidFieldNumber)) {
            annotation.name = number;
            return true;
        }
        annotation.kind = key == numberKey(Source::kStringValueIidFieldNumber) ? Interned
                          : key == numberKey(Source::kIntValueFieldNumber)     ? Integer
                                                                               : Text;
        annotation.number = number;
        annotation.text = asText(bytes);
        hasValue = true;
        return annotation.kind != Text || key == bytesKey(Source::kStringValueFieldNumber);
    };
    return forEachField(message, take) && hasValue && annotation.name != 0;
}

bool readTrackEvent(Bytes message, UsualEvent &event)
{
    using Source = pb::TrackEvent;
    return forEachField(message, [&](std::uint64_t key, std::uint64_t number, Bytes bytes) {
        switch (key) {
        case numberKey(Source::kTypeFieldNumber):
            event.type = number;
            return SliceBegin <= number && number <= InstantEvent;
        case numberKey(Source::kTrackUuidFieldNumber):
            event.track = number;
            return true;
        case numberKey(Source::kNameIidFieldNumber):
            event.name = number;
            return true;
        case numberKey(Source::kCategoryIidsFieldNumber):
            return !std::exchange(event.category, number);
        case bytesKey(Source::kDebugAnnotationsFieldNumber):
            if (event.annotationCount == event.annotations.size())
                return false;
            return readAnnotation(bytes, event.annotations[event.annotationCount++]);
        default:
            return false;
        }
    });
}

} // namespace

[[gnu::flatten]] bool UsualEvent::read(Bytes packet)
{
    using Source = pb::TracePacket;
    // The service adds these to every packet.
    constexpr int trustedUidField = 3;
    constexpr int trustedPidField = 79;
    sequence = 0;
    type = 0;
    track.reset();
    name = 0;
    category.reset();
    annotationCount = 0;
    bool hasTime = false;
    const auto take = [&](std::uint64_t key, std::uint64_t number, Bytes bytes) {
        switch (key) {
        case numberKey(Source::kTimestampFieldNumber):
            timestamp = number;
            return hasTime = true;
        case numberKey(Source::kTrustedPacketSequenceIdFieldNumber):
            sequence = static_cast<std::uint32_t>(number);
            return true;
        case bytesKey(Source::kTrackEventFieldNumber):
            return readTrackEvent(bytes, *this);
        case numberKey(Source::kSequenceFlagsFieldNumber):
            return (number & StateCleared) == 0;
        default:
            return key == numberKey(trustedUidField) || key == numberKey(trustedPidField);
        }
    };
    return forEachField(packet, take) && hasTime && type != 0;
}

} // namespace layerline::perfetto
