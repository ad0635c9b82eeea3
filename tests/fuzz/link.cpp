#include "targets.h"

#include "app/relay/server.h"
#include "decoder/loader.h"
#include "tests/support/raw_recording.h"
#include "tests/support/relay_ends.h"

#include <unistd.h>

namespace layerline::test {
namespace {

// Whatever an application sends, a viewer gets each byte or is told that it was dropped.
void passStream(Bytes stream, std::uint64_t bufferBytes)
{
    relay::Backlog backlog({.inferenceBytes = bufferBytes, .declarationBytes = 8 * bufferBytes});
    Sender sender(backlog);
    Viewer viewer(backlog);
    sender.send(stream.first(stream.size() / 2));
    viewer.read();
    sender.send(stream.subspan(stream.size() / 2));
    viewer.trim();
    viewer.connect();
    while (viewer.read()) {
    }
    sender.close();
    viewer.finish();
    const live::Totals &totals = viewer.receiver.totals();
    if (totals.processes > 0 && totals.bytes + totals.droppedBytes != stream.size())
        throw std::logic_error("Bytes are not accounted for.");
    backlog.trim({});
}

void readFromRelay(Bytes frames)
{
    TraceBuilder builder;
    llcap::Player player(builder);
    live::Receiver receiver([&](const llcap::Record &record) { player.play(record); }, {});
    // A second connection repeats the first.
    for (int connection = 0; connection < 2; ++connection) {
        receiver.beginConnection();
        try {
            receiver.feed(frames);
        } catch (const relay::LinkError &) {
            player.play(llcap::Pause{});
        }
    }
    player.finish();
    exercise(builder.finish());
}

void serveViewer(Bytes requests, Bytes stream)
{
    const std::string name = "layerline-fuzz-" + std::to_string(::getpid());
    relay::Server server({relay::listenAbstract(name + "-application"), relay::listenAbstract(name + "-viewer")},
                         {.inferenceBytes = 4000}, false);
    Descriptor application = relay::connectAbstract(name + "-application");
    const Descriptor viewer = relay::connectAbstract(name + "-viewer");
    if (!application || !viewer)
        throw std::system_error(errno, std::generic_category(), "Cannot connect");
    sendSome(application, stream);
    sendSome(viewer, requests.first(requests.size() / 2));
    server.serve();
    application = {};
    server.serve();
    sendSome(viewer, requests.subspan(requests.size() / 2));
    server.serve();
}

// A byte that chooses the direction, a u16 that is a size, and the rest.
void fuzzLink(Bytes input)
{
    relay::Cursor fields(input);
    const int direction = fields.read<std::uint8_t>() % 3;
    const auto size = fields.read<std::uint16_t>();
    if (direction == 0) {
        passStream(fields.rest(), size);
    } else if (direction == 1) {
        readFromRelay(fields.rest());
    } else {
        const Bytes requests = fields.take(size);
        serveViewer(requests, fields.rest());
    }
}

// A fuzzer seldom gets a changed file past its checksums.
void fuzzBlockContent(Bytes content)
{
    if (const Result<TracePtr> trace = loadBytes(asBytes(recordingOf(content))))
        exercise(*trace);
}

const bool isAdded = addFuzzTargets({{"link", fuzzLink}, {"llcap-block", fuzzBlockContent}});

} // namespace
} // namespace layerline::test
