#pragma once

// Both ends of a relay's backlog, in one process. For programs that link app/.

#include "app/live/receiver.h"
#include "app/relay/application.h"
#include "decoder/formats/llcap/player.h"

#include <sys/socket.h>

namespace layerline::test {

// An application's end of a connection to the relay.
class Sender
{
public:
    explicit Sender(relay::Backlog &backlog, const relay::CounterSelection &selection = {})
    {
        std::array<int, 2> pair{};
        ::socketpair(AF_UNIX, SOCK_STREAM, 0, pair.data());
        m_socket = Descriptor(pair[0]);
        application.emplace(Descriptor(pair[1]), backlog, selection);
    }

    void send(Bytes bytes)
    {
        while (!bytes.empty()) {
            bytes = bytes.subspan(sendSome(m_socket, bytes).value());
            application->serve(m_room);
        }
    }
    void close()
    {
        m_socket = {};
        application->serve(m_room);
    }
    Buffer commands()
    {
        const Bytes bytes = receiveSome(m_socket, m_room).value();
        return {bytes.begin(), bytes.end()};
    }

    std::optional<relay::Application> application;

private:
    Descriptor m_socket;
    Buffer m_room = Buffer(1 << 16);
};

class Viewer
{
public:
    explicit Viewer(relay::Backlog &backlog) : m_backlog(backlog) { connect(); }

    // Whatever was on its way is lost.
    void connect()
    {
        receiver.beginConnection();
        Buffer welcome;
        relay::putGreeting(welcome);
        relay::putNumbers(welcome, relay::FrameType::Welcome, std::uint64_t{7});
        receiver.feed(welcome);
        relay::FrameReader frames;
        frames.feed(receiver.outbox());
        progress = {};
        while (const auto frame = frames.next()) {
            for (relay::Cursor fields(frame->body);
                 frame->type == relay::FrameType::Attach && !fields.rest().empty();) {
                const auto key = fields.read<relay::ProcessKey>();
                progress.positions[key] = fields.read<relay::Position>();
            }
        }
    }
    bool read(std::size_t atMost = SIZE_MAX)
    {
        Buffer frames;
        m_backlog.write(progress, frames);
        receiver.feed(Bytes(frames).first(std::min(atMost, frames.size())));
        m_player.play(llcap::Pause{});
        return !frames.empty();
    }
    TracePtr finish()
    {
        while (read()) {
        }
        m_player.finish();
        return m_builder.finish();
    }
    void trim() { m_backlog.trim(std::array<const relay::Progress *, 1>{&progress}); }

    relay::Progress progress;
    Buffer bytes;
    live::Receiver receiver{[this](const llcap::Record &record) {
                                if (const auto *data = std::get_if<llcap::Data>(&record))
                                    append(bytes, data->bytes);
                                m_player.play(record);
                            },
                            {}};

private:
    relay::Backlog &m_backlog;
    TraceBuilder m_builder;
    llcap::Player m_player{m_builder};
};

} // namespace layerline::test
