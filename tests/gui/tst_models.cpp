#include "decoder/armnn/layer_facts.h"
#include "support/model_writer.h"
#include "support/profile_writer.h"
#include "views/tables/layers_panel.h"
#include "window_fixture.h"

#include <QAbstractItemModelTester>
#include <QApplication>
#include <QComboBox>
#include <QFileDialog>
#include <QLabel>
#include <QLineEdit>
#include <QPushButton>
#include <QTabBar>
#include <QTest>
#include <QTextBrowser>
#include <QTimer>
#include <nlohmann/json.hpp>

using namespace layerline;
using namespace layerline::test;

class ModelsTest : public QObject
{
    Q_OBJECT

private slots:
    void offersOnlyTheModelThatFits();
    void attachesFromTheMenuAndDetaches();
    void wrongModelIsRefusedAndChangesNothing();
    void aModelOpensAloneAndDescribesTheProfileThatIsDroppedOnIt();
    void aProfileAndItsCompanionJoinInEitherOrder();
    void liveCaptureIsMatchedAsItsNetworksLoad();
    void tableGroupsByOperatorAndBackend();
    void commandLineAttachesOrFails();
    void summaryGivesFindingsAfterTheSkipped();
};

namespace {

using Path = std::filesystem::path;

// One inference of tfliteModel(): a convolution of 4,608 MACs in 10 µs, one of 512 in 20 µs, an activation and a sum.
std::string profile()
{
    std::vector<std::string> workloads;
    int number = 3;
    double start = 0;
    for (const auto &[label, duration] : {std::pair{"Conv2D:0:0_NeonConvolution2d", 10.0},
                                          {"Conv2D:0:1_NeonConvolution2d", 20.0},
                                          {"Conv2D:0:0:RELU_NeonActivation", 4.0},
                                          {"Add:0:2_RefAddition", 6.0}}) {
        workloads.push_back(profilerEvent(std::string(label) + "Workload_Execute", number,
                                          {profilerWallClock(number, {start}, {duration})}));
        ++number;
        start += duration;
    }
    return profilerDocument({0}, workloads);
}

class Window : public WindowFixture
{
public:
    Path writeModel(const char *name = "net.tflite") const { return folder.write(name, asBytes(tfliteModel())); }
    Path writeWrongModel() const { return folder.write("capture.onnx", asBytes(onnxModel())); }
    void openProfile() { open(asBytes(profile())); }

    QString said() { return banners().join('\n'); }
    const Graph &graph() { return *session().selection.network()->graph; }
    bool isDescribed() { return graph().layers[0].operation && graph().layers[0].operation->macs; }

    QString cells(const QString &heading) { return column("Layers", heading).join('|'); }

    QComboBox *boxWith(const QString &item)
    {
        const QList<QComboBox *> boxes = window->findChildren<QComboBox *>();
        const auto found = std::ranges::find_if(boxes, [&](const QComboBox *box) { return box->findText(item) >= 0; });
        return found == boxes.end() ? nullptr : *found;
    }
};

} // namespace

void ModelsTest::offersOnlyTheModelThatFits()
{
    Window app;
    app.writeWrongModel();
    app.openProfile();
    QVERIFY(!app.said().contains("beside"));

    app.writeModel();
    app.openProfile();
    QVERIFY2(app.said().contains("net.tflite lies beside this capture, and matches 4 of its 4 layers"),
             qPrintable(app.said()));
    QVERIFY(!app.isDescribed());
    QVERIFY(!app.boxWith("MACs a second"));
    const QList<QPushButton *> buttons = app.window->findChildren<QPushButton *>();
    const auto attach = std::ranges::find(buttons, "Attach it", &QPushButton::text);
    QVERIFY(attach != buttons.end());
    app.click(*attach, {});

    QCOMPARE(app.banners(), QStringList{"net.tflite matches 4 of 4 layers."});
    QVERIFY(app.graph().hasEdges);
    QCOMPARE(app.cells("Layer"), "Conv2D:0:1|Conv2D:0:0|Add:0:2|Conv2D:0:0:RELU");
    QCOMPARE(app.cells("Operator"), "CONV_2D|CONV_2D|ADD|RELU");
    QCOMPARE(app.cells("MACs"), "512|4608||");
    QCOMPARE(app.cells("MACs/s"), "25600000|460800000||");
    QCOMPARE(app.cells("Weights"), "|288||");
    QCOMPARE(app.cells("Name in model"), "narrow|wide|y|wide");
    QVERIFY(app.cells("Output").startsWith("1×8×8×4|"));
    QVERIFY(app.boxWith("MACs a second") && app.boxWith("Weight bytes"));

    app.session().selection.selectLayer(LayerId{0});
    app.settle();
    const QString details = app.find<QTextBrowser>("Details").toPlainText();
    for (const char *part : {"CONV_2D", "wide", "4×3×3×2 float32", "4,608", "288 B", "461 M"})
        QVERIFY2(details.contains(part), qPrintable(part + (" in " + details)));
}

void ModelsTest::attachesFromTheMenuAndDetaches()
{
    Window app;
    app.openProfile();
    app.session().selection.selectLayer(LayerId{1});
    const Path model = app.writeModel();
    QTimer answer;
    connect(&answer, &QTimer::timeout, [&] {
        if (auto *dialog = qobject_cast<QFileDialog *>(QApplication::activeModalWidget())) {
            auto *name = dialog->findChild<QLineEdit *>();
            name->setText(QString::fromStdString(model.filename())); // It opens beside the capture.
            QTest::keyClick(name, Qt::Key_Return);
        }
    });
    answer.start(10);
    app.press(Qt::Key_M, Qt::ControlModifier);
    QVERIFY(app.isDescribed());
    QCOMPARE(app.selection().layer, LayerId{1});
    const auto *status = app.window->findChild<QLabel *>("attachedModel");
    QCOMPARE(status->text(), "net.tflite: 4 of 4 layers");
    QVERIFY(status->isVisible());

    app.trigger("Detach the model");
    QVERIFY(!app.isDescribed());
    QVERIFY(app.graph().hasLayers && !app.graph().hasEdges);
    QVERIFY_THROWS_EXCEPTION(std::exception, app.cells("MACs"));
    QVERIFY(!status->isVisible());
    QVERIFY(!app.boxWith("MACs a second"));
}

void ModelsTest::wrongModelIsRefusedAndChangesNothing()
{
    Window app;
    app.openProfile();
    const TracePtr before = app.session().document->trace();
    app.drop({app.writeWrongModel()});
    QVERIFY2(app.said().contains("capture.onnx: This is not the capture's model: layer"), qPrintable(app.said()));
    QCOMPARE(app.session().document->trace(), before);

    app.drop({app.writeModel("<b>.tflite")});
    QCOMPARE(app.said(), "<b>.tflite matches 4 of 4 layers.");
    for (const Path &bad : {app.writeWrongModel(), app.folder.write("cut.tflite", asBytes(tfliteModel()).first(40))}) {
        app.drop({bad});
        QVERIFY2(app.said().contains(bad.c_str()) && app.said().endsWith("<b>.tflite stays attached."),
                 qPrintable(app.said()));
        QVERIFY(app.isDescribed());
    }
}

void ModelsTest::aModelOpensAloneAndDescribesTheProfileThatIsDroppedOnIt()
{
    Window app;
    app.drop({app.writeModel()});
    QCOMPARE(app.cells("MACs"), "4608|512|||");
    QVERIFY(app.graph().hasEdges && !app.panel("Timeline").isVisible() && app.panel("Graph").emptyText().isEmpty());
    QVERIFY(app.find<QTextBrowser>("Details").toPlainText().contains("Drop a profile"));
    app.drop({app.folder.write("capture.json", asBytes(profile()))});
    QVERIFY(app.graph().hasTimes && !app.frame->findChild<QTabBar *>("files")->isVisible());
    QVERIFY(app.isDescribed());
    app.open(app.folder.write("another.json", asBytes(profile())));
    QVERIFY(!app.isDescribed());
}

void ModelsTest::aProfileAndItsCompanionJoinInEitherOrder()
{
    const Path inputs = sourcePath("tests/fuzz/inputs");
    for (const auto &[profileName, companionName] :
         {std::pair("tensorrt-json/profile.json", "tensorrt-graph/layers.json"),
          {"vela/layers.csv", "vela-summary/summary.csv"}}) {
        const Path own = inputs / profileName;
        const Path companion = inputs / companionName;
        using Drops = std::vector<std::vector<Path>>;
        for (const Drops &drops : {Drops{{own, companion}}, Drops{{companion, own}}, Drops{{companion}, {own}}}) {
            Window app;
            for (const std::vector<Path> &paths : drops)
                app.drop(paths);
            QVERIFY(app.session().document->model() && !app.frame->findChild<QTabBar *>("files")->isVisible());
            QVERIFY(app.graph().hasTimes && app.graph().costUnit == CostUnit::Time);
        }
    }
    Window app;
    app.open(inputs / "vela/layers.csv");
    QVERIFY(app.find<QTextBrowser>("Details").toPlainText().contains("estimated 4.00k cycles"));
    QCOMPARE(app.cells("Mean"), "3000|1000|");
}

void ModelsTest::liveCaptureIsMatchedAsItsNetworksLoad()
{
    Window app;
    QVERIFY(app.window->beginLive("device"));
    app.drop({app.writeModel()});
    TraceBuilder builder;
    const ProcessId process = builder.addProcess({});
    const auto loadNetwork = [&](const std::vector<std::string> &names) {
        const NetworkId network = builder.addNetwork({.process = process});
        for (const std::string &name : names) {
            Layer layer;
            armnn::setName(layer, name);
            builder.addLayer(network, layer);
        }
        app.session().setSnapshot(builder.snapshot());
        app.settle();
    };
    loadNetwork({"other"});
    QVERIFY(app.said().contains("not the capture's model"));
    loadNetwork({"Conv2D:0:0", "Conv2D:0:1", "Add:0:2"});
    QVERIFY2(app.said().startsWith("net.tflite matches 3 of 3 layers. It was not applied to 1 other network"),
             qPrintable(app.said()));

    // Without a moment in which the layers are bare.
    app.session().setSnapshot(builder.snapshot());
    QCOMPARE(app.session().document.trace().networks[1].graph->layers[0].operation->macs, 4608U);
}

void ModelsTest::tableGroupsByOperatorAndBackend()
{
    Window app;
    const QAbstractItemModelTester tester(app.find<QTableView>("Layers").model());
    app.openProfile();
    app.drop({app.writeModel()});
    QComboBox *grouping = app.boxWith("Each layer");
    grouping->setCurrentText("By operator");
    QCOMPARE(app.cells("Operator"), "CONV_2D|ADD|RELU");
    QCOMPARE(app.cells("Layers"), "2|1|1");
    QCOMPARE(app.cells("Total"), "30000|6000|4000");
    QCOMPARE(app.cells("MACs"), "5120||");
    QCOMPARE(app.cells("MACs/s"), "170666667||");
    grouping->setCurrentText("By backend");
    QCOMPARE(app.cells("Backend"), "CpuAcc|CpuRef");
    QCOMPARE(app.cells("Share"), "0.850000|0.150000");

    app.open(sourcePath("resources/example.bin.zst"));
    grouping->setCurrentText("By operator");
    QVERIFY(app.panel("Layers").emptyText().contains("Attach a model"));
    app.open(asBytes(everyChromeEvent()));
    QVERIFY(!grouping->isVisible());
}

void ModelsTest::commandLineAttachesOrFails()
{
    const ScratchFolder folder;
    const std::string capture = folder.write("profile.json", asBytes(profile()));
    const std::string right = folder.write("net.tflite", asBytes(tfliteModel()));
    const std::string wrong = folder.write("other.onnx", asBytes(onnxModel()));
    const std::string picture = folder / "window.png";

    const ProgramResult refused = runLayerline({capture, "--model", wrong, "--screenshot", picture});
    QCOMPARE(refused.exitCode, 2);
    QVERIFY(refused.errors.find("other.onnx: This is not the capture's model") != std::string::npos);
    QVERIFY(!std::filesystem::exists(picture));
    QCOMPARE(runLayerline({"summary", capture, "--model", wrong}).exitCode, 2);

    const auto summary = nlohmann::json::parse(runLayerline({"summary", capture, "--json", "--model", right}).output);
    QCOMPARE(summary["model"]["matched_layers"].dump(), "4");
    const nlohmann::json &layers = summary["networks"][0]["layers"];
    QCOMPARE(layers[0]["op"].get<std::string>(), "CONV_2D");
    QCOMPARE(layers[0]["macs"].dump(), "4608");
    QCOMPARE(layers[0]["output_shape"].dump(), "[1,8,8,4]");
    QCOMPARE(layers[3]["inputs"].dump(), "[2,1]");

    Window app;
    app.window->start({.file = capture, .model = right});
    app.settle();
    QCOMPARE(app.said(), "net.tflite matches 4 of 4 layers.");
}

void ModelsTest::summaryGivesFindingsAfterTheSkipped()
{
    const std::string example = sourcePath("resources/example.bin.zst");
    const auto findings = [&](const char *skipped) {
        return nlohmann::json::parse(
            runLayerline({"summary", example, "--json", "--skip", skipped}).output)["findings"];
    };
    const std::string message = findings("0").at(0)["message"];
    QVERIFY(runLayerline({"summary", example}).output.find(message.substr(0, message.find(". "))) != std::string::npos);
    QVERIFY(findings("1000000").empty());
}

QTEST_MAIN(ModelsTest)
#include "tst_models.moc"
