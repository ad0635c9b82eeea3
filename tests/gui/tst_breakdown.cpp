#include "support/simulation.h"
#include "views/breakdown/breakdown_page.h"
#include "window_fixture.h"

#include <QAbstractItemModelTester>
#include <QCheckBox>
#include <QComboBox>
#include <QDoubleSpinBox>
#include <QLabel>
#include <QTest>
#include <QTextBrowser>

using namespace layerline;
using namespace layerline::test;

namespace {

constexpr LayerId firstAttention{0}, firstProjection{1}, lastProjection{7};

// Four blocks. Attention does 100 MACs a byte and takes 60 µs; a projection does one and takes 20 µs, or 80 in the
// last.
Simulation encoder()
{
    Simulation simulation;
    for (const int block : {0, 1, 2, 3}) {
        for (const bool isAttention : {true, false}) {
            const std::string module = "encoder/layer." + std::to_string(block) + (isAttention ? "/attn" : "/mlp");
            simulation.add(module + "/op", isAttention ? 60'000 : block == 3 ? 80'000 : 20'000, {});
            Layer &layer = simulation.layers.back();
            layer.module = module;
            const TensorInfo tensor{{1, 500}, "int8"};
            layer.operation = Operation{.type = isAttention ? "MatMul" : "Gemm",
                                        .inputs = {tensor},
                                        .outputs = {tensor},
                                        .macs = isAttention ? 100'000 : 1000};
        }
    }
    return simulation;
}

class Window : public WindowFixture
{
public:
    explicit Window(const Simulation &simulation) : WindowFixture({1366, 768})
    {
        window->showPage(nullptr);
        session().setSnapshot(simulation.run());
        settle();
    }

    // "name share" for each child of the first row at each of `depth` levels.
    QStringList rows(int depth)
    {
        const QAbstractItemModel &model = *find<CostTree>().model();
        QModelIndex parent;
        for (int level = 0; level < depth; ++level)
            parent = model.index(0, 0, parent);
        int share = 0;
        while (share < model.columnCount() && model.headerData(share, Qt::Horizontal).toString() != "Share")
            ++share;
        QStringList all;
        for (int row = 0; row < model.rowCount(parent); ++row)
            all << model.index(row, 0, parent).data().toString() + ' ' +
                       model.index(row, share, parent).data().toString();
        return all;
    }

    QString verdict() { return window->findChild<QLabel *>("verdict")->text(); }
};

} // namespace

class BreakdownTest : public QObject
{
    Q_OBJECT

private slots:
    void detailsOpenWithTheAnswerAndLeadToItsEvidence()
    {
        Simulation simulation = Simulation::chain({1000, 1000, 1000});
        simulation.add("resize", 9000, {LayerId{2}}, "CpuRef");
        Window ui(simulation);
        const QString answer = ui.find<QTextBrowser>("Details").toPlainText();
        for (const char *part : {"median 12.0 µs", "75.0%", "What to fix", "Replace it with what CpuAcc supports"})
            QVERIFY2(QString(answer).replace(QChar::Nbsp, ' ').contains(part), part);
        ui.clickLink("1 layer runs on CpuRef instead of CpuAcc");
        QCOMPARE(ui.selection().layer, LayerId{3});
    }

    void oneInferenceNeedsNoChart()
    {
        Simulation simulation = encoder();
        QVERIFY(Window(simulation).panel("Inferences").isVisible());
        simulation.inferenceCount = 1;
        QVERIFY(!Window(simulation).panel("Inferences").isVisible());
    }

    void repeatedBlocksAddUp()
    {
        Window ui(encoder());
        ui.trigger("Breakdown or Inspect");
        QVERIFY(ui.panel("Breakdown").isVisible() && !ui.panel("Graph").isVisible());
        const QAbstractItemModelTester tester(ui.find<CostTree>().model());
        QCOMPARE(ui.rows(0), QStringList({"MatMul 63.2%", "Gemm 36.8%"}));

        QWidget &tools = *ui.panel("Breakdown").header();
        tools.findChild<QComboBox *>()->setFocus();
        ui.press(Qt::Key_End);
        QCOMPARE(ui.rows(1).size(), 4);
        QCOMPARE(ui.rows(1).front(), "layer.3 36.8%");
        auto *sums = tools.findChild<QCheckBox *>();
        ui.click(sums, {8, sums->height() / 2});
        QCOMPARE(ui.rows(2), QStringList({"attn 63.2%", "mlp 36.8%"}));
    }

    void theIcicleAndTheTreeShareTheSelection()
    {
        Window ui(encoder());
        ui.trigger("Breakdown or Inspect");
        const Breakdown tree = Breakdown::of(*ui.session().summaries.current(), Grouping::Operator, false);
        auto &icicle = ui.find<Icicle>();
        ui.click(&icicle, icicle.rectOf(tree.leafOfLayer[raw(lastProjection)]).center().toPoint());
        QCOMPARE(ui.selection().layer, lastProjection);
        QCOMPARE(ui.find<CostTree>().currentIndex().data().toString(), "encoder/layer.3/mlp/op");
        ui.find<CostTree>().setFocus();
        ui.press(Qt::Key_Down);
        QCOMPARE(ui.selection().layer, firstProjection);
    }

    void theRoofsDecideWhatBoundsALayer()
    {
        Window ui(encoder());
        ui.trigger("Breakdown or Inspect");
        const Roofline roofline = Roofline::of(*ui.session().summaries.current());
        auto &chart = ui.find<RooflineChart>();
        ui.click(&chart, chart.positionOf(roofline.points.front()).toPoint());
        QCOMPARE(ui.selection().layer, lastProjection);
        QVERIFY2(ui.verdict().contains("bound by memory traffic, and reaches 25.0%"), qPrintable(ui.verdict()));
        ui.session().selection.selectLayer(firstAttention);
        QVERIFY2(ui.verdict().contains("bound by compute, and reaches 100.0%"), qPrintable(ui.verdict()));
        ui.window->findChild<QDoubleSpinBox *>("The device's peak compute")->setValue(1000);
        QVERIFY2(ui.verdict().contains("bound by memory traffic"), qPrintable(ui.verdict()));
    }
};

QTEST_MAIN(BreakdownTest)
#include "tst_breakdown.moc"
