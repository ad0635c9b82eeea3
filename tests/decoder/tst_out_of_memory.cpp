// The loader stops before memory runs out, but a single allocation can still fail. Here each one does in turn, in every
// format. This is a program of its own because it replaces operator new.

#include "decoder/io/memory_watch.h"
#include "decoder/loader.h"
#include "support/printing.h"
#include "support/soundness.h"
#include "support/stream_generator.h"

#include <QTest>
#include <fmt/core.h>

using namespace layerline;
using namespace layerline::test;

namespace {

// Allocations of this thread are counted, and those in [first, end) fail.
struct Failures {
    std::size_t first = 0;
    std::size_t end = 0;
    std::size_t count = 0;
};
thread_local Failures failures;

// Fails allocations at about `tries` places in the load. Returns how often a part of the trace was kept.
std::size_t countPartsKept(const std::filesystem::path &file, std::size_t tries, std::size_t failuresInARow)
{
    failures = {};
    const Result<TracePtr> whole = loadFile(file);
    const std::size_t allocations = failures.count;
    std::size_t kept = 0;
    for (std::size_t first = 0; whole && first < allocations; first += allocations / tries + 1) {
        failures = {first, first + failuresInARow};
        std::optional<Result<TracePtr>> trace;
        try {
            trace = loadFile(file);
        } catch (const std::bad_alloc &) {
            failures = {};
            if (failuresInARow == 1)
                throw;
            continue; // There was not even room for the message.
        }
        failures = {};
        const std::string where = fmt::format("{}, allocation {}: ", file.string(), first);
        if (!*trace) {
            if (trace->error().message.find("Memory ran out") == std::string::npos)
                throw std::runtime_error(where + trace->error().message);
            continue;
        }
        const Trace &found = ***trace;
        if (const std::string wrong = findUnsoundness(found); !wrong.empty() || !found.isComplete)
            throw std::runtime_error(where + wrong);
        // A stream swallows the failure, which is harmless only if nothing is missing.
        if (problemKinds(found).find("out-of-memory") != std::string::npos)
            ++kept;
        else if (fingerprint(found) != fingerprint(**whole))
            throw std::runtime_error(where + "something was lost without a word");
    }
    return kept;
}

} // namespace

void *operator new(std::size_t bytes)
{
    const std::size_t number = failures.count++;
    void *memory = failures.first <= number && number < failures.end ? nullptr : std::malloc(bytes);
    return memory ? memory : throw std::bad_alloc();
}

void *operator new[](std::size_t bytes)
{
    return operator new(bytes);
}

// These never fail: simdjson does not check all of its own.
void *operator new(std::size_t bytes, const std::nothrow_t &) noexcept
{
    return std::malloc(bytes);
}

void *operator new[](std::size_t bytes, const std::nothrow_t &) noexcept
{
    return std::malloc(bytes);
}

void operator delete(void *memory) noexcept
{
    std::free(memory);
}

void operator delete(void *memory, std::size_t) noexcept
{
    std::free(memory);
}

void operator delete[](void *memory) noexcept
{
    std::free(memory);
}

void operator delete[](void *memory, std::size_t) noexcept
{
    std::free(memory);
}

// The loader abandons a reader that has failed to allocate.
extern "C" int __lsan_is_turned_off() // NOLINT(bugprone-reserved-identifier, readability-identifier-naming)
{
    return 1;
}

class OutOfMemoryTest : public QObject
{
    Q_OBJECT

private slots:
    void anyFailedAllocationLeavesASoundTraceOrARefusal()
    {
        for (const auto &target : std::filesystem::directory_iterator(sourcePath("tests/fuzz/inputs"))) {
            std::size_t kept = 0;
            bool isCapture = false;
            for (const auto &seed : std::filesystem::directory_iterator(target)) {
                isCapture = isCapture || loadFile(seed);
                kept += countPartsKept(seed, 150, 1);
            }
            QVERIFY2(kept > 0 || !isCapture, target.path().c_str());
        }
    }

    void theTightestControlGroupSetsTheLimit()
    {
        const ScratchFolder folder;
        const auto write = [&](const std::string &name, std::string_view text) {
            std::filesystem::create_directories((folder / name).parent_path());
            folder.write(name, asBytes(text));
        };
        QCOMPARE(controlGroupLimit(folder / ""), std::nullopt);
        write("proc/self/cgroup", "0::/user/app\n");
        write("sys/fs/cgroup/user/app/memory.max", "max\n");
        write("sys/fs/cgroup/user/memory.max", "9000\n");
        QCOMPARE(controlGroupLimit(folder / ""), 9000U);
        // A version 1 container sees its own group at the top.
        write("proc/self/cgroup", "5:cpu,cpuacct:/user\n4:memory:/docker/a:b\n");
        write("sys/fs/cgroup/memory/memory.limit_in_bytes", "70000\n");
        QCOMPARE(controlGroupLimit(folder / ""), 70000U);
    }

    void whenNoSnapshotCanBeMadeTheLastOneIsKept()
    {
        const ScratchFolder folder;
        generateStream({.layers = 20, .inferences = 400}, folder / "capture");
        QVERIFY(countPartsKept(folder / "capture", 40, 1) > 10);
        QVERIFY(countPartsKept(folder / "capture", 40, 2) > 10);
    }
};

QTEST_GUILESS_MAIN(OutOfMemoryTest)
#include "tst_out_of_memory.moc"
