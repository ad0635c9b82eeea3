#include "app/window/launch.h"

#include "app/export/output_file.h"
#include "app/window/pictures.h"
#include "app/window/tabbed_window.h"
#include "views/kit/theme.h"

#include <QApplication>
#include <QSettings>
#include <QTemporaryDir>

namespace layerline {
namespace {

bool hasDisplay()
{
    return !(qEnvironmentVariableIsEmpty("DISPLAY") && qEnvironmentVariableIsEmpty("WAYLAND_DISPLAY") &&
             qEnvironmentVariableIsEmpty("QT_QPA_PLATFORM"));
}

ExitCode takeScreenshot(MainWindow &window, const WindowOptions &options)
{
    // Several times over, since settling the docks' sizes starts jobs of its own.
    for (int round = 0; round < 3; ++round) {
        QEventLoop loop;
        QTimer poll;
        QObject::connect(&poll, &QTimer::timeout, &loop, [&] {
            if (window.isSettled())
                loop.quit();
        });
        poll.start(10);
        loop.exec();
    }
    if (window.failure())
        return fail(*window.failure());
    printProblems(options.file.value_or(""), window.session().document.trace().problems);
    const Status saved = savePicture(window, window, *options.screenshot);
    window.closeCapture();
    return saved ? ExitCode::Done : fail(saved.error());
}

} // namespace

ExitCode runWindow(const WindowOptions &options, char *programName)
{
    if (!hasDisplay() && !options.screenshot)
        return fail({"There is no display for the window. Use `layerline summary FILE`, or add --screenshot OUT.png."});
    if (const Status status = options.screenshot ? checkOutput(*options.screenshot, ".png") : Status(); !status)
        return fail(status.error());
    if (!hasDisplay()) {
        qputenv("QT_QPA_PLATFORM", "offscreen");
        // Qt would complain that there is no desktop session.
        qputenv("QT_LOGGING_RULES", "default.warning=false");
    }
    int argumentCount = 1;
    const QApplication application(argumentCount, &programName);
    QApplication::setOrganizationName("Layerline");
    QApplication::setApplicationName("Layerline");
    QGuiApplication::setDesktopFileName("layerline");

    // A screenshot looks the same for everyone, and leaves no trace in the user's settings.
    const QTemporaryDir scratch;
    const auto settings = options.screenshot
                              ? std::make_unique<QSettings>(scratch.filePath("settings"), QSettings::IniFormat)
                              : std::make_unique<QSettings>();
    const bool desktopIsDark = !options.screenshot && QApplication::palette().window().color().lightness() < 128;
    applyTheme(options.theme.value_or(
                   settings->value("theme", desktopIsDark ? "dark" : "light").toString().toStdString()) == "dark");

    TabbedWindow window(*settings, !options.screenshot);
    if (options.size || options.screenshot)
        window.resize(options.size ? QSize(options.size->first, options.size->second) : QSize(1920, 1080));
    window.setAttribute(Qt::WA_DontShowOnScreen, options.screenshot.has_value());
    window.show();
    window.current().start(options);
    if (options.screenshot)
        return takeScreenshot(window.current(), options);
    QApplication::exec();
    return ExitCode::Done;
}

} // namespace layerline
