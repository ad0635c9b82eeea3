// The paths that only large captures take.

#include "decoder/loader.h"
#include "model/statistics/statistics.h"
#include "support/files.h"
#include "support/simulation.h"
#include "support/soundness.h"
#include "support/stream_generator.h"

#include <QTest>

using namespace layerline;
using namespace layerline::test;

class LargeTest : public QObject
{
    Q_OBJECT

private slots:
    void aColumnInHugePagesKeepsItsRowsAndItsViews()
    {
        using Row = std::array<std::size_t, 3>; // A page is no whole number of these chunks.
        constexpr std::size_t rowsInPage = hugePageBytes / sizeof(Row);
        const auto holdsItsNumbers = [](const ColumnView<Row> &view, std::size_t version) {
            return std::ranges::all_of(view.rows(), [&](std::size_t row) {
                return view[row] == Row{row, ~row, row < 2 * rowsInPage ? 0 : version};
            });
        };
        ColumnView<Row> early;
        ColumnView<Row> late;
        {
            Column<Row> column;
            const auto fill = [&](std::size_t end, std::size_t version) {
                for (std::size_t row = column.endRow(); row < end; ++row)
                    column.append({row, ~row, row < 2 * rowsInPage ? 0 : version});
            };
            fill(3 * rowsInPage, 1);
            early = column.view();
            column.truncate(2 * rowsInPage);
            fill(5 * rowsInPage, 2);
            column.dropBefore(3 * rowsInPage / 2);
            late = column.view();
        }
        QCOMPARE(std::pair(early.size(), late.endRow()), std::pair(3 * rowsInPage, 5 * rowsInPage));
        QVERIFY(holdsItsNumbers(early, 1) && holdsItsNumbers(late, 2));
    }

    void statisticsTakenInRoundsAreThoseOfTheirHalves()
    {
        constexpr std::size_t layerCount = 200;
        auto simulation = Simulation::chain(std::vector<Nanoseconds>(layerCount, 50'000));
        simulation.inferenceCount = 21'000;
        simulation.noise = 0.1;
        const TracePtr trace = simulation.run();
        const NetworkStatistics whole = computeStatistics(*trace, {});
        const NetworkStatistics early = computeStatistics(*trace, {}, {.end = InferenceId{10'000}});
        const NetworkStatistics late = computeStatistics(*trace, {}, {.first = InferenceId{10'000}});
        for (const LayerId id : idsBetween<LayerId>(0, layerCount)) {
            QCOMPARE(whole[id].durations->count, simulation.inferenceCount);
            QCOMPARE(whole[id].total(), early[id].total() + late[id].total());
            QVERIFY(whole[id].slowest ==
                    (late[id].durations->max > early[id].durations->max ? late : early)[id].slowest);
        }
    }

    void twoThreadsGiveSoundLanesAndExactTotals()
    {
        TraceBuilder builder;
        std::unique_ptr<Reader> reader;
        const auto written =
            generateStream({.layers = 40, .inferences = 3000, .threads = 3, .networks = 2}, [&](Bytes bytes) {
                if (!reader)
                    reader = makeReader(bytes, builder).value();
                QVERIFY(reader->feed(bytes));
            });
        QVERIFY(reader->finish());
        const TracePtr trace = builder.finish();
        QCOMPARE(findUnsoundness(*trace), "");
        for (const NetworkId network : trace->networkIds()) {
            const NetworkStatistics statistics = computeStatistics(*trace, network);
            QCOMPARE(toVector(statistics.layers | std::views::transform(&LayerStatistics::total)),
                     written.at(raw(network)).layerTotals);
        }
    }
};

QTEST_GUILESS_MAIN(LargeTest)
#include "tst_large.moc"
