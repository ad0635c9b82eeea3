// A synthetic application at 200,000 executions a second, through the relay and TCP on loopback, into the real window
// at 1920x1080. Takes the number of seconds, which is 60 unless given, and then a memory limit in MiB.

#include "support/live_peers.h"
#include "support/stream_generator.h"
#include "window_fixture.h"

#include <QApplication>
#include <QLabel>

#include <random>
#include <sys/resource.h>
#include <thread>

using namespace layerline;
using namespace layerline::test;
using namespace std::chrono_literals;

namespace {

constexpr std::size_t layerCount = 100;
constexpr Nanoseconds inferencePeriod = 500'000;

// The sender stamps its events with the same clock.
Nanoseconds now()
{
    return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

struct Sent {
    std::size_t inferences = 0;
    std::uint64_t bytes = 0;
    Nanoseconds duration = 0;
    Nanoseconds worstLag = 0;
};

// Each inference is stamped with the time at which it was due, so a sender that is held up counts against the result.
Sent send(int seconds)
{
    const Descriptor socket = connectTo(relay::applicationSocketName);
    StreamWriter writer;
    const Nanoseconds start = now();
    const WrittenNetwork network = writer.begin().loadNetwork(branchingLayers(layerCount), start);
    std::minstd_rand random(1);
    std::vector<Nanoseconds> durations(layerCount);
    Sent sent;
    for (Nanoseconds due = start; due < start + Nanoseconds{seconds} * 1'000'000'000; due += inferencePeriod) {
        std::this_thread::sleep_for(std::chrono::nanoseconds(due + inferencePeriod - now()));
        for (std::size_t index = 0; index < layerCount; ++index)
            durations[index] = static_cast<Nanoseconds>(1000 + 900 * (index % 7) + random() % 500);
        writer.inference(network, due, durations);
        const Buffer bytes = writer.take();
        writeAll(socket.get(), bytes);
        ++sent.inferences;
        sent.bytes += bytes.size();
        sent.worstLag = std::max(sent.worstLag, now() - due - inferencePeriod);
    }
    sent.duration = now() - start;
    return sent;
}

// Notes, as each frame is finished, the age of the oldest data that no earlier frame had.
class FrameWatcher : public QObject
{
public:
    explicit FrameWatcher(MainWindow &window) : m_session(window.session())
    {
        window.window()->installEventFilter(this);
    }

    std::vector<Nanoseconds> ages;

protected:
    bool eventFilter(QObject *watched, QEvent *event) override
    {
        if (event->type() != QEvent::UpdateRequest)
            return false;
        watched->event(event);
        const TimeRange extent = m_session.document.trace().extent;
        if (m_session.document.trace().spans.size() > 0 && m_shownUntil != extent.end) {
            ages.push_back(now() - m_shownUntil.value_or(extent.begin));
            m_shownUntil = extent.end;
        }
        return true;
    }

private:
    const Session &m_session;
    std::optional<Nanoseconds> m_shownUntil;
};

double milliseconds(Nanoseconds time)
{
    return static_cast<double>(time) / 1e6;
}

void printSpread(std::string_view what, std::vector<Nanoseconds> times, Nanoseconds target)
{
    std::ranges::sort(times);
    const Nanoseconds p99 = times.at(times.size() * 99 / 100);
    fmt::print("{}: median {:.0f} ms, p99 {:.0f} ms, worst {:.0f} ms; p99 is {:.2f} of the target, {:.0f} ms\n", what,
               milliseconds(times[times.size() / 2]), milliseconds(p99), milliseconds(times.back()),
               milliseconds(p99) / milliseconds(target), milliseconds(target));
}

} // namespace

int main(int argc, char **argv)
{
    const int seconds = argc > 1 ? std::stoi(argv[1]) : 60;
    qputenv("QT_QPA_PLATFORM", "offscreen");
    const QApplication application(argc, argv);
    const TcpRelay relay;
    WindowFixture fixture({1920, 1080});
    fixture.settings->setValue("live/unsavedFolder", (fixture.folder / "unsaved").c_str());
    if (argc > 2)
        fixture.settings->setValue("live/memoryMiB", std::stoi(argv[2]));
    fixture.window->start({.connect = relay.target});
    const auto saysLive = [](const QLabel *label) { return label->text().endsWith(" Live"); };
    waitUntil("the link", [&] { return std::ranges::any_of(fixture.window->findChildren<QLabel *>(), saysLive); });

    // How long an event, such as a key press, may wait for the window.
    std::vector<Nanoseconds> waits;
    std::atomic<bool> isSending = true;
    std::jthread prober([&] {
        for (; isSending; std::this_thread::sleep_for(7ms))
            QMetaObject::invokeMethod(qApp, [&waits, posted = now()] { waits.push_back(now() - posted); });
    });
    FrameWatcher frames(*fixture.window);
    Sent sent;
    QEventLoop loop;
    std::jthread sender([&] {
        sent = send(seconds);
        isSending = false;
        QMetaObject::invokeMethod(&loop, &QEventLoop::quit);
    });
    loop.exec();
    const std::vector<Nanoseconds> ages = frames.ages;
    rusage usage{};
    ::getrusage(RUSAGE_SELF, &usage);
    fixture.trigger("Disconnect");
    waitUntil("the last data", [&] { return fixture.session().document.trace().isComplete; });

    const TracePtr shown = fixture.session().document->trace();
    const std::filesystem::path file = *std::filesystem::directory_iterator(fixture.folder / "unsaved");
    const TracePtr recorded = load(file);
    const double elapsed = milliseconds(sent.duration) / 1000;
    fmt::print("sent {:.0f} executions/s, {:.1f} MB/s, for {:.1f} s; the sender was at worst {:.0f} ms late\n",
               static_cast<double>(sent.inferences * layerCount) / elapsed,
               static_cast<double>(sent.bytes) / 1e6 / elapsed, elapsed, milliseconds(sent.worstLag));
    const std::size_t shownCount = shown->networks.at(0).inferences.endRow();
    const std::size_t recordedCount = recorded->networks.at(0).inferences.size();
    fmt::print("inferences: {} sent, {} shown, {} recorded; {} problems (target: none lost)\n", sent.inferences,
               shownCount, recordedCount, shown->problems.size());
    printSpread("from event to screen", ages, 200'000'000);
    printSpread("wait of an input event", waits, 100'000'000);
    fmt::print("{:.1f} frames/s, peak memory {} MiB, recording 1/{:.1f} of the stream\n",
               static_cast<double>(ages.size()) / elapsed, usage.ru_maxrss >> 10,
               static_cast<double>(sent.bytes) / static_cast<double>(std::filesystem::file_size(file)));
    return shownCount == sent.inferences && recordedCount == sent.inferences && shown->problems.empty() ? 0 : 1;
}
