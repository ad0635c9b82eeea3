#include "app/document/builds.h"
#include "app/window/feature.h"
#include "decoder/loader.h"
#include "views/compare/trend_page.h"
#include "views/kit/strings.h"

#include <QFileDialog>

namespace layerline {
namespace {

struct LoadedTrends {
    std::vector<Trend> trends;
    std::vector<Refusal> problems;

    static LoadedTrends of(const std::filesystem::path &folder, const std::stop_token &stop)
    {
        LoadedTrends loaded;
        BuildOpener opener;
        opener.onLeftOut = [&](const Refusal &refusal) { loaded.problems.push_back(refusal); };
        opener.load = [&](const std::filesystem::path &file) {
            return loadFile(file, {.stop = stop}).map([&](const TracePtr &trace) {
                if (const auto found = std::ranges::find_if(trace->problems, &Problem::isSerious);
                    found != trace->problems.end())
                    loaded.problems.push_back(aboutFile(file, {found->message}));
                return trace;
            });
        };
        std::vector<Build> builds;
        for (const std::filesystem::path &path : buildsIn(folder)) {
            if (Result<Build> build = stop.stop_requested() ? refuse({}) : opener.open(path))
                builds.push_back(std::move(*build));
            else
                loaded.problems.push_back(build.error());
        }
        nameByWhatDiffers(builds);
        if (builds.size() > 1)
            loaded.trends = Trend::of(builds);
        return loaded;
    }
};

class TrendFeature final : public Feature
{
public:
    explicit TrendFeature(Shell &shell) : m_shell(shell)
    {
        shell.addCommand(MenuName::File, tr("Open a &trend…"), {}, [this] {
            if (const QString folder =
                    QFileDialog::getExistingDirectory(&m_shell.widget(), tr("Open a folder of builds"));
                !folder.isEmpty())
                m_shell.openTrend(folder.toStdString());
        });
    }

    void start(const WindowOptions &options) override
    {
        if (options.trend)
            m_shell.openTrend(*options.trend);
    }

    void captureClosing() override { m_job.cancel(); }

    bool takeDroppedFile(const std::filesystem::path &path) override
    {
        std::error_code ignored;
        const bool isFolder = std::filesystem::is_directory(path, ignored);
        if (isFolder)
            m_shell.openTrend(path);
        return isFolder;
    }

    void showTrend(const std::filesystem::path &folder) override
    {
        if (!m_page)
            m_framed = m_shell.framed(m_page = new TrendPage);
        m_page->display({}, tr("Reading the builds…"));
        m_shell.showPage(m_framed);
        m_job.start(
            [folder](const std::stop_token &stop) { return LoadedTrends::of(folder, stop); },
            [this, folder](LoadedTrends loaded) {
                if (!loaded.problems.empty())
                    m_shell.showBanner(
                        "trend", plain(loaded.problems.front().message) +
                                     (loaded.problems.size() > 1
                                          ? tr(" And %1.").arg(countText(loaded.problems.size() - 1, "further problem"))
                                          : ""));
                const Refusal none = aboutFile(folder, {"A trend takes two builds or more of one network. Choose a "
                                                        "folder with a capture, or a folder of runs, for each."});
                if (loaded.trends.empty() && !m_shell.isInteractive())
                    m_shell.fail(none);
                m_page->display(std::move(loaded.trends), plain(none.message));
            });
    }

private:
    Shell &m_shell;
    TrendPage *m_page = nullptr;
    QWidget *m_framed = nullptr;
    Job m_job;
};

} // namespace

std::unique_ptr<Feature> makeTrendFeature(Shell &shell)
{
    return std::make_unique<TrendFeature>(shell);
}

} // namespace layerline
