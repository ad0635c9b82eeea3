#include "model/base/percentile.h"
#include "model/statistics/selection.h"

#include <QTest>

#include <random>

using namespace layerline;

class SelectionTest : public QObject
{
    Q_OBJECT

private slots:
    void ranksAreThoseOfTheSortedValues()
    {
        std::mt19937_64 random(1);
        for (std::size_t round = 0; round < 400; ++round) {
            std::vector<Nanoseconds> values(1 + random() % (round % 8 == 0 ? 20'000 : 60));
            const std::uint64_t kinds = std::uint64_t{1} << random() % 20;
            std::ranges::generate(values, [&] { return static_cast<Nanoseconds>(random() % kinds); });
            if (round % 3 == 0)
                std::ranges::sort(values, std::greater());
            std::vector<Nanoseconds> sorted = values;
            std::ranges::sort(sorted);
            Ranks ranks{random() % values.size(), random() % values.size(), random() % values.size()};
            std::ranges::sort(ranks);
            QVERIFY(selectRanks(values, ranks) == (std::array{sorted[ranks[0]], sorted[ranks[1]], sorted[ranks[2]]}));
            QCOMPARE(medianOfTimes(values), sorted[nearestRank(50, sorted.size())]);
            std::ranges::sort(values);
            QVERIFY(values == sorted);
        }
    }
};

QTEST_GUILESS_MAIN(SelectionTest)
#include "tst_selection.moc"
