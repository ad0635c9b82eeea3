#include "captures.h"
#include "window_fixture.h"

#include "views/graph/graph_canvas.h"
#include "views/inferences/latency_panel.h"
#include "views/inferences/waterfall_panel.h"
#include "views/kit/strings.h"
#include "views/kit/theme.h"
#include "views/timeline/timeline_panel.h"
#include "views/toolbar/search_box.h"

#include <QTest>
#include <QTextBrowser>
#include <QTreeView>

using namespace layerline;
using namespace layerline::test;

// One selection across the window: each view is clicked in turn, and all the others must show it.
class LinkingTest : public QObject
{
    Q_OBJECT

    std::unique_ptr<WindowFixture> m_ui;

    TimelineView &timeline() { return m_ui->find<TimelineView>(); }
    QString details() { return m_ui->find<QTextBrowser>("Details").toPlainText(); }
    TimeRange view() { return m_ui->session().time.visibleRange(); }

    SpanId spanOf(LayerId layer)
    {
        return (*m_ui->session().selection.network())[*m_ui->selection().inference].members()[raw(layer)];
    }

    void clickTimeline(SpanId span) { m_ui->click(timeline().viewport(), timeline().rectOf(span).center().toPoint()); }
    void clickGraph(LayerId layer)
    {
        auto &canvas = m_ui->find<GraphCanvas>("Graph");
        canvas.reveal(layer);
        m_ui->click(&canvas, canvas.rectOf(layer).center().toPoint());
    }
    void clickInference(InferenceId id)
    {
        auto &chart = m_ui->find<LatencyChart>();
        m_ui->click(&chart, chart.positionOf(id));
    }

    // In the pictures, by the accent colour on its outline or the selection's behind its row.
    void expectEverywhere(LayerId layer, const QString &name)
    {
        QVERIFY(m_ui->selection().layer == layer);
        auto &canvas = m_ui->find<GraphCanvas>("Graph");
        QVERIFY(QRectF(canvas.graphArea()).contains(canvas.rectOf(layer)));
        const auto topOf = [](const QRectF &rect) { return QPointF(rect.center().x(), rect.top()); };
        QCOMPARE(colourAt(canvas, topOf(canvas.rectOf(layer))), theme().accent);
        QCOMPARE(colourAt(*timeline().viewport(), topOf(timeline().rectOf(spanOf(layer)))), theme().accent);
        auto &waterfall = m_ui->find<Waterfall>();
        QCOMPARE(colourAt(*waterfall.viewport(), waterfall.rectOf(raw(layer)).topLeft() + QPoint(2, 2)),
                 theme().selection);
        QVERIFY2(details().startsWith(name + "\n"), qPrintable(details()));
        m_ui->trigger("Layers");
        QCOMPARE(m_ui->selectedCell("Layers", "Layer"), name);
        m_ui->trigger("Events");
        QCOMPARE(m_ui->selectedCell("Events", "Entity"), name);
        m_ui->trigger("Entities");
        QCOMPARE(m_ui->selectedCell("Entities", "Entity"), name);
    }

private slots:
    void init()
    {
        m_ui = std::make_unique<WindowFixture>();
        m_ui->open(diamondCapture());
    }
    void cleanup() { m_ui.reset(); }

    void firstScreenShowsWhereTheTimeGoes()
    {
        const Inference &typical = (*m_ui->session().selection.network())[*m_ui->selection().inference];
        QCOMPARE(typical.latency, m_ui->session().summaries.current()->statistics.latency->median);
        QVERIFY(view().contains(m_ui->session().document.trace().spans.time(typical.span)));
        QVERIFY(view().duration() < typical.latency * 11 / 10);
        QCOMPARE(m_ui->column("Layers", "Layer"), QStringList({"conv", "left", "right", "add", "input", "output"}));
        QCOMPARE(m_ui->find<Waterfall>().rows().size(), 6U);
        QCOMPARE(m_ui->find<Waterfall>().rows()[raw(convLayer)].gapBefore, 5'000);
        QVERIFY(m_ui->banners().isEmpty());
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
        QVERIFY(m_ui->selection().span == spanOf(rightLayer));
        expectEverywhere(rightLayer, "right");
    }

    void waterfallSelectsEverywhere()
    {
        auto &waterfall = m_ui->find<Waterfall>();
        m_ui->click(waterfall.viewport(), waterfall.rectOf(raw(convLayer)).center());
        expectEverywhere(convLayer, "conv");
    }

    void layerTableSelectsEverywhere()
    {
        m_ui->clickCell("Layers", "Layer", "add");
        expectEverywhere(addLayer, "add");
    }

    void eventTableSelectsEverywhere()
    {
        m_ui->trigger("Events");
        m_ui->clickCell("Events", "Entity", "left");
        QVERIFY(m_ui->selection().inference == InferenceId{0});
        m_ui->session().time.fit(m_ui->session().selection.rangeTime(InferenceRange::only({})));
        expectEverywhere(leftLayer, "left");
    }

    void entityTreeSelectsEverywhere()
    {
        m_ui->trigger("Entities");
        auto &tree = m_ui->find<QTreeView>("Entities");
        const QModelIndexList found =
            tree.model()->match(tree.model()->index(0, 0), Qt::DisplayRole, "right", 1, Qt::MatchRecursive);
        QCOMPARE(found.size(), 1);
        tree.scrollTo(found.front());
        m_ui->click(tree.viewport(), tree.visualRect(found.front()).center());
        expectEverywhere(rightLayer, "right");
    }

    void searchSelectsEverywhere()
    {
        m_ui->press(Qt::Key_Slash);
        QTest::keyClicks(QApplication::focusWidget(), "T");
        m_ui->settle();
        const QString before = m_ui->find<SearchBox>().countText();
        m_ui->find<SearchBox>().clear();
        QTest::keyClicks(QApplication::focusWidget(), "RIGH");
        m_ui->press(Qt::Key_Return);
        QCOMPARE(m_ui->find<SearchBox>().countText(), "1 of 1");
        QVERIFY(before.endsWith(" found"));
        expectEverywhere(rightLayer, "right");
    }

    void detailsLinkToNeighboursAndTheSlowest()
    {
        clickGraph(addLayer);
        m_ui->clickLink("left");
        expectEverywhere(leftLayer, "left");
        m_ui->clickLink("Go to the slowest");
        QVERIFY(m_ui->selection().inference == stalledInference);
        QVERIFY(view().touches(m_ui->session().document.trace().spans.time(spanOf(leftLayer))));
    }

    void detailsAreExactToTheNanosecond()
    {
        clickInference(InferenceId{7});
        clickTimeline(spanOf(convLayer));
        const TimeRange time = m_ui->session().document.trace().spans.time(spanOf(convLayer));
        QCOMPARE(time.duration(), 400'007);
        for (const QString &part : {exactText(400'007), QString::number(time.begin), QString::number(time.end)})
            QVERIFY2(details().contains(part), qPrintable(part + " in " + details()));
    }

    void theChosenExecutionStaysInViewWhenItsPanelShrinks()
    {
        auto &waterfall = m_ui->find<Waterfall>();
        const std::size_t last = waterfall.rows().size() - 1;
        m_ui->session().selection.selectSpan(waterfall.rows()[last].span);
        m_ui->settle();
        waterfall.setFixedHeight(4 * waterfall.rectOf(last).height());
        m_ui->settle();
        QVERIFY(waterfall.viewport()->rect().contains(waterfall.rectOf(last)));
    }

    void inferenceChartScopesTheViews()
    {
        clickInference(stalledInference);
        QVERIFY(m_ui->selection().inference == stalledInference);
        QVERIFY(view().contains(m_ui->session().selection.rangeTime(InferenceRange::only(stalledInference))));
        QVERIFY(m_ui->panel("Executions").subtitle().startsWith("Inference 13 took"));
        QCOMPARE(m_ui->panel("Graph").subtitle(), "inference 13");
        QCOMPARE(m_ui->column("Layers", "Layer").front(), "left");
        QCOMPARE(m_ui->column("Layers", "Total").front(), "900000");

        auto &chart = m_ui->find<LatencyChart>();
        m_ui->drag(&chart, chart.positionOf(InferenceId{2}), chart.positionOf(InferenceId{5}));
        QCOMPARE(m_ui->column("Layers", "Count").front(), "4");
        QCOMPARE(m_ui->column("Layers", "Total").front(), "1600014");
        m_ui->press(Qt::Key_Escape);
        QCOMPARE(m_ui->column("Layers", "Count").front(), "20");
    }

    void inferenceOnTheTimelineIsChosenInTheChart()
    {
        m_ui->press(Qt::Key_F, Qt::ShiftModifier);
        clickTimeline((*m_ui->session().selection.network())[InferenceId{3}].span);
        auto &chart = m_ui->find<LatencyChart>();
        const auto isAccented = [&](InferenceId id) {
            return colourAt(chart, chart.positionOf(id) + QPoint(0, 6)).saturation() > 200;
        };
        QVERIFY(isAccented(InferenceId{3}) && !isAccented(InferenceId{4}));
    }

    void hoverIsShared()
    {
        auto &waterfall = m_ui->find<Waterfall>();
        const QPoint row = waterfall.rectOf(raw(convLayer)).topLeft() + QPoint(2, 2);
        const QColor before = colourAt(*waterfall.viewport(), row);
        m_ui->hover(timeline().viewport(), timeline().rectOf(spanOf(convLayer)).center());
        QVERIFY(colourAt(*waterfall.viewport(), row) != before);
    }

    void keysZoomPanAndFit()
    {
        const TimeRange first = view();
        m_ui->press(Qt::Key_W);
        QVERIFY(first.contains(view()) && view().duration() < first.duration());
        const TimeRange zoomed = view();
        m_ui->press(Qt::Key_D);
        QVERIFY(view().begin > zoomed.begin && view().duration() == zoomed.duration());
        m_ui->press(Qt::Key_A);
        QCOMPARE(view().begin, zoomed.begin);
        m_ui->press(Qt::Key_S);
        QVERIFY(view().duration() > zoomed.duration());
        clickGraph(addLayer);
        m_ui->press(Qt::Key_F);
        QVERIFY(view().contains(m_ui->session().document.trace().spans.time(spanOf(addLayer))) &&
                view().duration() < 70'000);
    }

    void wheelZoomsAtThePointerAndShiftDragPans()
    {
        const QPoint at(timeline().width() * 3 / 4, timeline().height() / 2);
        const Nanoseconds under = timeline().scale().toTime(at.x());
        const Nanoseconds before = view().duration();
        m_ui->wheel(timeline().viewport(), at, 240, Qt::ControlModifier);
        QVERIFY(view().duration() < before);
        QVERIFY(std::abs(timeline().scale().toX(under) - at.x()) < 1);
        m_ui->drag(timeline().viewport(), at, at - QPoint(100, 0), Qt::ShiftModifier);
        QVERIFY(std::abs(timeline().scale().toX(under) - (at.x() - 100)) < 1);
    }

    void keysStepAndWalkTheHistory()
    {
        const InferenceId first = *m_ui->selection().inference;
        m_ui->press(Qt::Key_BracketRight);
        QCOMPARE(raw(*m_ui->selection().inference), raw(first) + 1);
        m_ui->press(Qt::Key_Period);
        m_ui->press(Qt::Key_Period);
        QVERIFY(m_ui->selection().layer == convLayer);
        m_ui->press(Qt::Key_Comma);
        QVERIFY(m_ui->selection().layer == inputLayer);
        m_ui->press(Qt::Key_Left, Qt::AltModifier);
        QVERIFY(m_ui->selection().layer == convLayer);
        m_ui->press(Qt::Key_Right, Qt::AltModifier);
        QVERIFY(m_ui->selection().layer == inputLayer);
        m_ui->press(Qt::Key_BracketLeft);
        QVERIFY(m_ui->selection().inference == first);
        m_ui->press(Qt::Key_2, Qt::ControlModifier);
        m_ui->press(Qt::Key_Down);
        QVERIFY(m_ui->selection().layer == convLayer);
    }

    void aDragMeasuresFromEdgeToEdgeAndCanBeMarked()
    {
        const QRect from = timeline().rectOf(spanOf(convLayer)).toRect();
        const QRect to = timeline().rectOf(spanOf(rightLayer)).toRect();
        m_ui->drag(timeline().viewport(), {from.left() + 2, from.center().y()}, {to.right() - 1, to.center().y()});
        const SpanTable &spans = m_ui->session().document.trace().spans;
        const TimeRange expected = spans.time(spanOf(convLayer)).united(spans.time(spanOf(rightLayer)));
        QVERIFY(m_ui->session().time.area()->time == expected);
        m_ui->press(Qt::Key_M);
        QVERIFY(m_ui->session().time.marks() == std::vector<Mark>({{expected, "Mark 1"}}));
    }

    void graphZoomsPansAndFits()
    {
        m_ui->open(sourcePath("resources/example.bin.zst"));
        auto &canvas = m_ui->find<GraphCanvas>("Graph");
        const LayerId last = m_ui->session().selection.network()->graph->ids().back();
        const auto isInView = [&](LayerId layer) { return QRectF(canvas.graphArea()).contains(canvas.rectOf(layer)); };
        m_ui->click(&canvas, {canvas.minimapRect().center().x(), canvas.minimapRect().bottom()});
        QVERIFY(isInView(last) && !isInView(inputLayer));
        const double top = canvas.rectOf(last).top();
        m_ui->drag(&canvas, {5, 20}, {5, 120});
        QVERIFY(std::abs(canvas.rectOf(last).top() - top - 100) <= 1);
        const double scale = canvas.scale();
        m_ui->wheel(&canvas, canvas.rect().center(), 120, Qt::ControlModifier);
        QVERIFY(canvas.scale() > scale);
        m_ui->press(Qt::Key_G);
        QVERIFY(isInView(last) && isInView(inputLayer));
    }
};

QTEST_MAIN(LinkingTest)
#include "tst_linking.moc"
