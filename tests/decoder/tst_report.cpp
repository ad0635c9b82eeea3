#include "app/export/change_reports.h"
#include "app/export/report.h"
#include "model/base/parsing.h"
#include "support/atrace_writer.h"
#include "support/files.h"
#include "support/simulation.h"

#include <QRegularExpression>
#include <QTest>
#include <QXmlStreamReader>
#include <fmt/format.h>

#include <sstream>

using namespace layerline;
using namespace layerline::test;

namespace {

std::string written(void (*write)(std::ostream &, const Report &), const Report &report)
{
    std::ostringstream out;
    write(out, report);
    return out.str();
}

Report reportWithName(const std::string &name)
{
    Simulation simulation = Simulation::convolutional();
    simulation.layers[0] = {
        .name = name, .backend = name, .operation = Operation{.type = name}, .fallbackReason = name};
    simulation.factor = [](std::size_t at, std::size_t layer) { return at == 20 && layer == 0 ? 50 : 1; };
    Report report{Document(simulation.run())};
    report.document.file = name;
    simulation.times[0] *= 2;
    report.comparison = std::make_shared<Comparison>(
        compare(Side::of(Costs::of(simulation.run(), {})), Side::of(Costs::of(report.document.trace(), {}))));
    return report;
}

struct Parsed {
    QStringList elements;
    QStringList titles;
    QString error;
};

Parsed parseXml(const std::string &text)
{
    Parsed parsed;
    QXmlStreamReader reader(QByteArray::fromStdString(text));
    while (!reader.atEnd()) {
        if (reader.readNext() != QXmlStreamReader::StartElement)
            continue;
        parsed.elements << reader.name().toString();
        if (parsed.elements.back() == "title")
            parsed.titles << reader.readElementText();
    }
    parsed.error = reader.errorString();
    return parsed;
}

} // namespace

class ReportTest : public QObject
{
    Q_OBJECT

private slots:
    void namesStayTextInMarkdown()
    {
        const Report report = reportWithName("a|b `c` <i>@team</i> [x](http://y)");
        std::ostringstream out;
        writeChangeMarkdown(out, {"*old*", report.comparison->changed.graph().layers[1].name, {{report.comparison}}});
        QVERIFY(contains(out.str(), R"(From \*old\* to )"));
        for (const char *markup : {"a|b", " `c", "<i>", "@team", " [x", "://"})
            QVERIFY2(!contains(out.str(), markup), markup);
        QVERIFY2(contains(out.str(), R"(a\|b)"), out.str().c_str());
    }

    void theReportHasNnapiPhases()
    {
        AtraceWriter writer;
        addNnapiBenchmark(writer, 0, 5);
        const std::string page = written(writeHtmlReport, Report{Document(writer.load())});
        QVERIFY(contains(page, "NNAPI phases") && contains(page, "<h3>Self time</h3>") &&
                contains(page, "<td>Driver</td>"));
    }

    void csvHasARowForEachLayer()
    {
        Simulation simulation = Simulation::chain({300, 100});
        simulation.inferenceCount = 2;
        simulation.layers[0].operation = Operation{.type = "Conv", .macs = 77};
        TraceBuilder builder;
        builder.addLayer(simulation.addTo(builder), {.name = "idle"});
        QCOMPARE(written(writeLayerCsv, Report{Document(builder.finish())}),
                 "network,layer,name,backend,op,count,total_ns,share,min_ns,median_ns,p95_ns,max_ns,macs,self_ns,mean_"
                 "ns,covers,mean_cycles\r\n"
                 "0,0,\"layer0\",\"CpuAcc\",\"Conv\",2,600,0.750000,300,300,300,300,77,600,300,2 inferences,\r\n"
                 "0,1,\"layer1\",\"CpuAcc\",\"\",2,200,0.250000,100,100,100,100,,200,100,2 inferences,\r\n"
                 "0,2,\"idle\",\"\",\"\",0,0,0.000000,,,,,,0,,2 inferences,\r\n");
    }

    void noCellCanRunAsAFormula()
    {
        for (const auto &[name, cell] :
             std::initializer_list<std::pair<std::string, std::string>>{{"=1+1", "\"'=1+1\""},
                                                                        {"+1", "\"'+1\""},
                                                                        {"-1", "\"'-1\""},
                                                                        {"@SUM(A1)", "\"'@SUM(A1)\""},
                                                                        {" \n=1", R"("' \n=1")"},
                                                                        {"\tx", R"("'\tx")"},
                                                                        {"a\",=1", "\"a\"\",=1\""}}) {
            const Report report = reportWithName(name);
            QVERIFY2(written(writeLayerCsv, report).find(fmt::format("\n0,0,{0},{0},{0},", cell)) != std::string::npos,
                     name.c_str());
            std::ostringstream differences;
            writeComparisonCsv(differences, report.comparison);
            QVERIFY2(differences.str().find(fmt::format("\n{0},{0},faster,", cell)) != std::string::npos, name.c_str());
        }
    }

    void namesStayTextInMarkup_data()
    {
        QTest::addColumn<QByteArray>("name");
        QTest::addColumn<QString>("shown");
        QTest::newRow("tags") << QByteArray("</title><script>x</script>&amp;") << "</title><script>x</script>&amp;";
        QTest::newRow("quotes") << QByteArray("\" onload=\"x' ]]>") << "\" onload=\"x' ]]>";
        QTest::newRow("controls") << QByteArray("a\x01\n\xEF\xBF\xBF") << "a\\x01\\n\\uffff";
        QTest::newRow("not UTF-8") << QByteArray("caf\xE9") << "caf\\xe9";
        QTest::newRow("long") << QByteArray("層").repeated(90) << QString("層").repeated(90);
    }

    void namesStayTextInMarkup()
    {
        QFETCH(QByteArray, name);
        QFETCH(QString, shown);
        const Report odd = reportWithName(name.toStdString());
        const Report plain = reportWithName("plain");
        const Parsed svg = parseXml(written(writeGraphSvg, odd));
        QCOMPARE(svg.error, "");
        QCOMPARE(svg.titles.front(), shown);
        QCOMPARE(svg.elements, parseXml(written(writeGraphSvg, plain)).elements);
        for (const char sign : {'<', '>', '"'})
            QCOMPARE(std::ranges::count(written(writeHtmlReport, odd), sign),
                     std::ranges::count(written(writeHtmlReport, plain), sign));
    }

    void theReportIsWholeAndSelfContained()
    {
        const QString html = QString::fromStdString(written(writeHtmlReport, reportWithName("plain")));
        for (const char *part : {"3 of 20 layers take", "plain is 2.00× faster", "<td>layer19</td>", "Inference 20: "})
            QVERIFY2(html.contains(part), part);
        QCOMPARE(html.count("<svg "), 5);
        for (const char *outside : {"src=", "href=", "url(", "<script", "@import"})
            QVERIFY2(!html.contains(outside), outside);
    }

    void aReportSaysWhatItCovers()
    {
        Simulation simulation = Simulation::convolutional();
        simulation.factor = [](std::size_t at, std::size_t) { return at < 2 ? 9 : at < 40 ? 1 : 1.05; };
        Document document(simulation.run());
        const auto html = [&] { return QString::fromStdString(written(writeHtmlReport, {document})); };
        QVERIFY(html().contains("covers 50 inferences.") && html().contains("max 15.4 ms"));
        document.coverage.leavesOutWarmUp = true;
        QVERIFY(html().contains("covers 48 inferences after the first 2.") && !html().contains("15.4 ms"));
        document.coverage.ranges[{}] = {InferenceId{40}, InferenceId{45}};
        QVERIFY(html().contains("covers inferences 40 to 44.") && html().contains(">median 1.79 ms<"));
    }

    void aLoneOutlierIsRingedInALongRun()
    {
        Simulation simulation = Simulation::chain({100});
        simulation.inferenceCount = 20'000;
        simulation.factor = [](std::size_t at, std::size_t) { return at == 12'345 ? 2 : 1; };
        const QString html = QString::fromStdString(written(writeHtmlReport, Report{Document(simulation.run())}));
        QCOMPARE(html.count("<title>Inference"), 1);
        QVERIFY(html.contains("Inference 12345: 200 ns"));
    }

    void capturesWithNothingToShowStillGiveDocuments()
    {
        Simulation neverRan = Simulation::chain({1, 1});
        neverRan.inferenceCount = 0;
        for (const TracePtr &trace :
             {TraceBuilder().finish(), Simulation().run(), neverRan.run(), Simulation::chain({0, 0}).run()}) {
            const Report report = Report{Document(trace)};
            QCOMPARE(parseXml(written(writeGraphSvg, report)).error, "");
            const QString html = QString::fromStdString(written(writeHtmlReport, report));
            QVERIFY(html.endsWith("</html>\n"));
            QVERIFY(!html.contains(QRegularExpression("\\b(nan|inf)\\b")));
        }
    }
};

QTEST_GUILESS_MAIN(ReportTest)
#include "tst_report.moc"
