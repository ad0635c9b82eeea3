#include "decoder/armnn/framer.h"
#include "decoder/armnn/packets.h"
#include "decoder/armnn/stream_reader.h"
#include "decoder/formats/formats.h"

namespace layerline {
namespace {

using namespace armnn;

bool isStream(Bytes head)
{
    for (const std::endian order : {std::endian::little, std::endian::big}) {
        if (Cursor(head, order, packetHeaderBytes).read<std::uint32_t>() == metadataMagic)
            return true;
    }
    Cursor cursor(head, std::endian::little);
    const PacketHeader header = cursor.readHeader();
    if (!cursor.ranOut() && isCommand(header.kind) && isPossible(header))
        return true;
    // The start may be damaged or missing.
    constexpr std::size_t searchedBytes = 64 * std::size_t{1024};
    return Framer::findsSoundPacket(head.first(std::min(head.size(), searchedBytes)));
}

} // namespace

Format armNnStreamFormat()
{
    return {"an Arm NN profiling stream (the outgoing capture file)", isStream, makeStreamReader, true};
}

} // namespace layerline
