#include "captures.h"
#include "window_fixture.h"

#include "views/graph/graph_canvas.h"
#include "views/kit/strings.h"
#include "views/kit/theme.h"
#include "views/latency_panel.h"
#include "views/search_box.h"
#include "views/timeline/timeline_panel.h"
#include "views/waterfall_panel.h"

#include <QTest>
#include <QTextBrowser>
#include <QTreeView>

using namespace layerline;
using namespace layerline::test;

// One selection across the window: each view is clicked in turn, and all the others must show it.
class LinkingTest : public QObject
{
    Q_OBJECT

    std::unique_ptr<WindowFixture> ui;

    TimelineView &timeline() { return ui->find<TimelineView>(); }
    QString details() { return ui->find<QTextBrowser>("Details").toPlainText(); }
    TimeRange view() { return ui->session().visibleRange(); }

    SpanId spanOf(LayerId layer)
    {
        return (*ui->session().network())[*ui->selection().inference].members()[raw(layer)];
    }

    void clickTimeline(SpanId span) { ui->click(timeline().viewport(), timeline().rectOf(span).center().toPoint()); }
    void clickGraph(LayerId layer)
    {
        auto &canvas = ui->find<GraphCanvas>();
        canvas.reveal(layer);
        ui->click(&canvas, canvas.rectOf(layer).center().toPoint());
    }
    void clickInference(InferenceId id)
    {
        auto &chart = ui->find<LatencyChart>();
        ui->click(&chart, chart.positionOf(id));
    }

    // In the pictures, by the accent colour on its outline or the selection's behind its row.
    void expectEverywhere(LayerId layer, const QString &name)
    {
        QVERIFY(ui->selection().layer == layer);
        auto &canvas = ui->find<GraphCanvas>();
        QVERIFY(QRectF(canvas.graphArea()).contains(canvas.rectOf(layer)));
        const auto topOf = [](const QRectF &rect) { return QPointF(rect.center().x(), rect.top()); };
        QCOMPARE(colourAt(canvas, topOf(canvas.rectOf(layer))), theme().accent);
        QCOMPARE(colourAt(*timeline().viewport(), topOf(timeline().rectOf(spanOf(layer)))), theme().accent);
        auto &waterfall = ui->find<Waterfall>();
        QCOMPARE(colourAt(*waterfall.viewport(), waterfall.rectOf(raw(layer)).topLeft() + QPoint(2, 2)),
                 theme().selection);
        QVERIFY2(details().startsWith(name + "\n"), qPrintable(details()));
        ui->trigger("Layers");
        QCOMPARE(ui->selectedCell("Layers", "Layer"), name);
        ui->trigger("Events");
        QCOMPARE(ui->selectedCell("Events", "Entity"), name);
        ui->trigger("Entities");
        QCOMPARE(ui->selectedCell("Entities", "Entity"), name);
    }

private slots:
    void init()
    {
        ui = std::make_unique<WindowFixture>();
        ui->open(diamondCapture());
    }
    void cleanup() { ui.reset(); }

    void firstScreenShowsWhereTheTimeGoes()
    {
        const Inference &typical = (*ui->session().network())[*ui->selection().inference];
        QCOMPARE(typical.latency, ui->session().statistics()->latency->median);
        QVERIFY(view().contains(ui->session().trace().spans.time(typical.span)));
        QVERIFY(view().duration() < typical.latency * 11 / 10);
        QCOMPARE(ui->column("Layers", "Layer"), QStringList({"conv", "left", "right", "add", "input", "output"}));
        QCOMPARE(ui->find<Waterfall>().rows().size(), 6U);
        QCOMPARE(ui->find<Waterfall>().rows()[raw(convLayer)].gapBefore, 5'000);
        QVERIFY(ui->banners().isEmpty());
        QVERIFY(timeline().hasFocus());
    }

    void graphSelectsEverywhere()
    {
        clickGraph(leftLayer);
        expectEverywhere(leftLayer, "left");
    }

    void timelineSelectsEverywhere()
    {
        clickTimeline(spanOf(rightLayer));
        QVERIFY(ui->selection().span == spanOf(rightLayer));
        expectEverywhere(rightLayer, "right");
    }

    void waterfallSelectsEverywhere()
    {
        auto &waterfall = ui->find<Waterfall>();
        ui->click(waterfall.viewport(), waterfall.rectOf(raw(convLayer)).center());
        expectEverywhere(convLayer, "conv");
    }

    void layerTableSelectsEverywhere()
    {
        ui->clickCell("Layers", "Layer", "add");
        expectEverywhere(addLayer, "add");
    }

    void eventTableSelectsEverywhere()
    {
        ui->trigger("Events");
        ui->clickCell("Events", "Entity", "left");
        QVERIFY(ui->selection().inference == InferenceId{0});
        ui->session().fit(ui->session().rangeTime(InferenceRange::only({})));
        expectEverywhere(leftLayer, "left");
    }

    void entityTreeSelectsEverywhere()
    {
        ui->trigger("Entities");
        auto &tree = ui->find<QTreeView>("Entities");
        const QModelIndexList found =
            tree.model()->match(tree.model()->index(0, 0), Qt::DisplayRole, "right", 1, Qt::MatchRecursive);
        QCOMPARE(found.size(), 1);
        tree.scrollTo(found.front());
        ui->click(tree.viewport(), tree.visualRect(found.front()).center());
        expectEverywhere(rightLayer, "right");
    }

    void searchSelectsEverywhere()
    {
        ui->press(Qt::Key_Slash);
        QTest::keyClicks(QApplication::focusWidget(), "T");
        ui->settle();
        const QString before = ui->find<SearchBox>().countText();
        ui->find<SearchBox>().clear();
        QTest::keyClicks(QApplication::focusWidget(), "RIGH");
        ui->press(Qt::Key_Return);
        QCOMPARE(ui->find<SearchBox>().countText(), "1 of 1");
        QVERIFY(before.endsWith(" found"));
        expectEverywhere(rightLayer, "right");
    }

    void detailsLinkToNeighboursAndTheSlowest()
    {
        clickGraph(addLayer);
        ui->clickLink("left");
        expectEverywhere(leftLayer, "left");
        ui->clickLink("Go to the slowest");
        QVERIFY(ui->selection().inference == stalledInference);
        QVERIFY(view().touches(ui->session().trace().spans.time(spanOf(leftLayer))));
    }

    void detailsAreExactToTheNanosecond()
    {
        clickInference(InferenceId{7});
        clickTimeline(spanOf(convLayer));
        const TimeRange time = ui->session().trace().spans.time(spanOf(convLayer));
        QCOMPARE(time.duration(), 400'007);
        for (const QString &part : {exactText(400'007), QString::number(time.begin), QString::number(time.end)})
            QVERIFY2(details().contains(part), qPrintable(part + " in " + details()));
    }

    void inferenceChartScopesTheViews()
    {
        clickInference(stalledInference);
        QVERIFY(ui->selection().inference == stalledInference);
        QVERIFY(view().contains(ui->session().rangeTime(InferenceRange::only(stalledInference))));
        QVERIFY(ui->panel("Executions").subtitle().startsWith("Inference 13 took"));
        QCOMPARE(ui->panel("Graph").subtitle(), "inference 13");
        QCOMPARE(ui->column("Layers", "Layer").front(), "left");
        QCOMPARE(ui->column("Layers", "Total").front(), "900000");

        auto &chart = ui->find<LatencyChart>();
        ui->drag(&chart, chart.positionOf(InferenceId{2}), chart.positionOf(InferenceId{5}));
        QCOMPARE(ui->column("Layers", "Count").front(), "4");
        QCOMPARE(ui->column("Layers", "Total").front(), "1600014");
        ui->press(Qt::Key_Escape);
        QCOMPARE(ui->column("Layers", "Count").front(), "20");
    }

    void inferenceOnTheTimelineIsChosenInTheChart()
    {
        ui->press(Qt::Key_F, Qt::ShiftModifier);
        clickTimeline((*ui->session().network())[InferenceId{3}].span);
        auto &chart = ui->find<LatencyChart>();
        const auto isAccented = [&](InferenceId id) {
            return colourAt(chart, chart.positionOf(id) + QPoint(0, 6)).saturation() > 200;
        };
        QVERIFY(isAccented(InferenceId{3}) && !isAccented(InferenceId{4}));
    }

    void hoverIsShared()
    {
        auto &waterfall = ui->find<Waterfall>();
        const QPoint row = waterfall.rectOf(raw(convLayer)).topLeft() + QPoint(2, 2);
        const QColor before = colourAt(*waterfall.viewport(), row);
        ui->hover(timeline().viewport(), timeline().rectOf(spanOf(convLayer)).center());
        QVERIFY(colourAt(*waterfall.viewport(), row) != before);
    }

    void keysZoomPanAndFit()
    {
        const TimeRange first = view();
        ui->press(Qt::Key_W);
        QVERIFY(first.contains(view()) && view().duration() < first.duration());
        const TimeRange zoomed = view();
        ui->press(Qt::Key_D);
        QVERIFY(view().begin > zoomed.begin && view().duration() == zoomed.duration());
        ui->press(Qt::Key_A);
        QCOMPARE(view().begin, zoomed.begin);
        ui->press(Qt::Key_S);
        QVERIFY(view().duration() > zoomed.duration());
        clickGraph(addLayer);
        ui->press(Qt::Key_F);
        QVERIFY(view().contains(ui->session().trace().spans.time(spanOf(addLayer))) && view().duration() < 70'000);
    }

    void wheelZoomsAtThePointerAndShiftDragPans()
    {
        const QPoint at(timeline().width() * 3 / 4, timeline().height() / 2);
        const Nanoseconds under = timeline().scale().toTime(at.x());
        const Nanoseconds before = view().duration();
        ui->wheel(timeline().viewport(), at, 240, Qt::ControlModifier);
        QVERIFY(view().duration() < before);
        QVERIFY(std::abs(timeline().scale().toX(under) - at.x()) < 1);
        ui->drag(timeline().viewport(), at, at - QPoint(100, 0), Qt::ShiftModifier);
        QVERIFY(std::abs(timeline().scale().toX(under) - (at.x() - 100)) < 1);
    }

    void keysStepAndWalkTheHistory()
    {
        const InferenceId first = *ui->selection().inference;
        ui->press(Qt::Key_BracketRight);
        QCOMPARE(raw(*ui->selection().inference), raw(first) + 1);
        ui->press(Qt::Key_Period);
        ui->press(Qt::Key_Period);
        QVERIFY(ui->selection().layer == convLayer);
        ui->press(Qt::Key_Comma);
        QVERIFY(ui->selection().layer == inputLayer);
        ui->press(Qt::Key_Left, Qt::AltModifier);
        QVERIFY(ui->selection().layer == convLayer);
        ui->press(Qt::Key_Right, Qt::AltModifier);
        QVERIFY(ui->selection().layer == inputLayer);
        ui->press(Qt::Key_BracketLeft);
        QVERIFY(ui->selection().inference == first);
        ui->press(Qt::Key_2, Qt::ControlModifier);
        ui->press(Qt::Key_Down);
        QVERIFY(ui->selection().layer == convLayer);
    }

    void aDragMeasuresFromEdgeToEdgeAndCanBeMarked()
    {
        const QRect from = timeline().rectOf(spanOf(convLayer)).toRect();
        const QRect to = timeline().rectOf(spanOf(rightLayer)).toRect();
        ui->drag(timeline().viewport(), {from.left() + 2, from.center().y()}, {to.right() - 1, to.center().y()});
        const SpanTable &spans = ui->session().trace().spans;
        const TimeRange expected = spans.time(spanOf(convLayer)).united(spans.time(spanOf(rightLayer)));
        QVERIFY(ui->session().measurement() == expected);
        ui->press(Qt::Key_M);
        QVERIFY(ui->session().marks() == std::vector{expected});
    }

    void graphZoomsPansAndFits()
    {
        ui->open(sourcePath("resources/example.bin.zst"));
        auto &canvas = ui->find<GraphCanvas>();
        const LayerId last = ui->session().network()->graph->ids().back();
        const auto isInView = [&](LayerId layer) { return QRectF(canvas.graphArea()).contains(canvas.rectOf(layer)); };
        ui->click(&canvas, {canvas.minimapRect().center().x(), canvas.minimapRect().bottom()});
        QVERIFY(isInView(last) && !isInView(inputLayer));
        const double top = canvas.rectOf(last).top();
        ui->drag(&canvas, {5, 20}, {5, 120});
        QVERIFY(std::abs(canvas.rectOf(last).top() - top - 100) <= 1);
        const double scale = canvas.scale();
        ui->wheel(&canvas, canvas.rect().center(), 120, Qt::ControlModifier);
        QVERIFY(canvas.scale() > scale);
        ui->press(Qt::Key_G);
        QVERIFY(isInView(last) && isInView(inputLayer));
    }
};

QTEST_MAIN(LinkingTest)
#include "tst_linking.moc"
