#include "decoder/io/bounded_arena.h"

namespace layerline {
namespace {

thread_local std::size_t arenaBytesLeft = 0;

google::protobuf::ArenaOptions optionsWithin(std::size_t limitBytes)
{
    arenaBytesLeft = limitBytes;
    google::protobuf::ArenaOptions options;
    options.block_alloc = [](std::size_t bytes) {
        if (bytes > arenaBytesLeft)
            throw ArenaFull();
        arenaBytesLeft -= bytes;
        return ::operator new(bytes);
    };
    options.block_dealloc = [](void *block, std::size_t) { ::operator delete(block); };
    return options;
}

} // namespace

BoundedArena::BoundedArena(std::size_t limitBytes) : m_arena(optionsWithin(limitBytes)) {}

} // namespace layerline
