#pragma once

#include <google/protobuf/arena.h>

#include <cstddef>
#include <exception>

namespace layerline {

class ArenaFull : public std::exception
{
};

// Two bytes of a protobuf file can ask for hundreds in memory. Parsing into this arena throws ArenaFull instead of
// taking more than the limit. Protobuf's allocator takes no context, so a thread fills one arena at a time.
class BoundedArena
{
public:
    explicit BoundedArena(std::size_t limitBytes) : m_arena(optionsWithin(limitBytes)) {}

    template <typename Message>
    Message &make()
    {
        return *Message::default_instance().New(&m_arena);
    }

private:
    static google::protobuf::ArenaOptions optionsWithin(std::size_t limitBytes)
    {
        static thread_local std::size_t bytesLeft = 0;
        bytesLeft = limitBytes;
        google::protobuf::ArenaOptions options;
        options.block_alloc = [](std::size_t bytes) {
            if (bytes > bytesLeft)
                throw ArenaFull();
            bytesLeft -= bytes;
            return ::operator new(bytes);
        };
        options.block_dealloc = [](void *block, std::size_t) { ::operator delete(block); };
        return options;
    }

    google::protobuf::Arena m_arena;
};

} // namespace layerline
