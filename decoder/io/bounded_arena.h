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
    explicit BoundedArena(std::size_t limitBytes);

    template <typename Message>
    Message &make()
    {
        return *google::protobuf::Arena::CreateMessage<Message>(&m_arena);
    }

private:
    google::protobuf::Arena m_arena;
};

} // namespace layerline
