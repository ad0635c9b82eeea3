#include "app/window/feature.h"

#include "decoder/loader.h"
#include "decoder/model_loader.h"
#include "model/operators/attach.h"
#include "views/kit/strings.h"

#include <QAction>
#include <QFileDialog>
#include <QLabel>

namespace layerline {
namespace {

using Path = std::filesystem::path;

struct ChosenModel {
    Path path;
    ModelFile content;
};

using ModelPtr = std::shared_ptr<const ChosenModel>;

struct Offer {
    Path path;
    std::optional<Attachment> trial; // Empty for a model too large to read unasked.
    bool givesClock = false;
};

// The first model beside the capture that fits it.
std::optional<Offer> findOffer(const Path &capture, const Trace &trace, const std::stop_token &stop)
{
    constexpr std::size_t mostTried = 8;
    constexpr std::uintmax_t mostBytesTried = std::uintmax_t{128} << 20;
    const std::vector<Path> beside = modelsBeside(capture);
    std::optional<Offer> untried;
    for (const Path &path : beside | std::views::take(mostTried)) {
        if (stop.stop_requested())
            break;
        if (std::error_code error; std::filesystem::file_size(path, error) > mostBytesTried) {
            untried = untried.value_or(Offer{.path = path});
        } else if (const Result<ModelFile> model = loadModel(path)) {
            if (const Result<Attachment> trial = Attachment::make(trace, *model))
                return Offer{path, *trial, model->clock.has_value()};
        }
    }
    return untried;
}

bool hasLayers(const Trace &trace)
{
    return std::ranges::any_of(trace.networks, [](const Network &network) { return !network.graph->layers.empty(); });
}

class ModelsFeature final : public Feature
{
public:
    explicit ModelsFeature(Shell &shell) : m_shell(shell), m_session(shell.session()), m_status(makeLabel({}, "muted"))
    {
        shell.addCommand(MenuName::File, tr("Attach a &model…"), QKeySequence("Ctrl+M"), [this] { askForModel(); });
        m_detach = shell.addCommand(MenuName::File, tr("&Detach the model"), {}, [this] { detach(); });
        m_status->setObjectName("attachedModel");
        m_status->setContentsMargins(8, 0, 8, 0);
        shell.addToStatusBar(m_status);
        showStatus(nullptr);
        connect(&m_session.document, &OpenDocument::changed, this, [this] { matchIfDue(); });
    }

    void start(const WindowOptions &options) override
    {
        if (options.model && (options.file || options.connect))
            attach(*options.model);
        else if (options.model)
            m_shell.openFile(*options.model);
    }

    void fileLoaded() override
    {
        if (!m_shell.isInteractive() || hasModel() || isModelAlone() || !hasLayers(m_session.document.trace()))
            return;
        m_searching.start([capture = *m_shell.file(), trace = m_session.document->recorded()](
                              const std::stop_token &stop) { return findOffer(capture, *trace, stop); },
                          [this](const std::optional<Offer> &found) {
                              if (found)
                                  offer(*found);
                          });
    }

    void captureClosing() override { forget(); }

    bool takeDroppedFile(const Path &path) override
    {
        const bool attaches = isModelFile(path) && hasCapture() && !isModelAlone();
        if (attaches)
            attach(path);
        return attaches;
    }

    bool wantsNextFile() const override { return isModelAlone(); }

    void suggestModel(const Path &path) override
    {
        if (!hasModel())
            attach(path);
    }

private:
    bool isModelAlone() const { return !m_session.document.trace().capabilities().hasTimes; }
    bool hasModel() const { return m_reading.isRunning() || m_wanted || m_attached; }

    bool hasCapture() const
    {
        return m_shell.file() || m_session.document.isLive() || m_session.document.trace().isComplete;
    }

    void say(const QString &text, const QString &button = {}, std::function<void()> run = {})
    {
        m_shell.showBanner("model", text, button, std::move(run));
    }

    void askForModel()
    {
        const QString path = QFileDialog::getOpenFileName(
            &m_shell.widget(), tr("Attach a model"), QString::fromStdString(m_shell.file().value_or("").parent_path()),
            tr("Models and graphs (*.tflite *.lite *.onnx *.json *.xml *.csv);;All files (*)"));
        if (!path.isEmpty() && hasCapture() && !isModelAlone())
            attach(path.toStdString());
        else if (!path.isEmpty())
            m_shell.openFile(path.toStdString());
    }

    void offer(const Offer &found)
    {
        const QString name = plain(found.path.filename().string());
        const QString fact = found.trial ? tr("%1 lies beside this capture, and matches %2 of its %3.")
                                               .arg(name, countText(found.trial->matchedLayers()),
                                                    countText(found.trial->layers(), "layer"))
                                         : tr("%1 lies beside this capture.").arg(name);
        say(fact + (found.givesClock ? tr(" It turns cycles into times.")
                                     : tr(" It adds operators, shapes and MACs a second.")),
            tr("Attach it"), [this, path = found.path] { attach(path); });
    }

    void attach(const Path &path)
    {
        m_searching.cancel();
        say(tr("Reading %1…").arg(plain(path.filename().string())));
        m_reading.start([path](const std::stop_token &) { return loadModel(path); },
                        [this, path](Result<ModelFile> model) {
                            if (!model)
                                return showRefusal(model.error());
                            m_wanted = std::make_shared<const ChosenModel>(ChosenModel{path, std::move(*model)});
                            m_matching.cancel();
                            m_matchedGraphs.reset();
                            m_reason.clear();
                            say(tr("%1 will be attached once there is a capture with all its layers.")
                                    .arg(plain(m_wanted->content.name)));
                            matchIfDue();
                        });
    }

    // A file is matched when all of it has been read, and a live capture whenever its networks change.
    void matchIfDue()
    {
        const ModelPtr model = m_wanted ? m_wanted : m_attached;
        const TracePtr trace = m_session.document->recorded();
        if (!model || isModelAlone() || !(trace->isComplete || (m_session.document.isLive() && hasLayers(*trace))))
            return;
        auto graphs = toVector(trace->networks | std::views::transform(&Network::graph));
        if (graphs == m_matchedGraphs)
            return;
        m_matchedGraphs = std::move(graphs);
        m_matching.refresh([trace, model](const std::stop_token &) { return Attachment::make(*trace, model->content); },
                           [this, model](const Result<Attachment> &attachment) {
                               if (attachment)
                                   adopt(model, *attachment);
                               else
                                   reject(model, attachment.error());
                           });
    }

    void adopt(const ModelPtr &model, const Attachment &attachment)
    {
        // A banner that was dismissed stays away while a live capture changes nothing in it.
        const bool isNews = model != m_attached || attachment.report() != m_report;
        m_attached = model;
        m_wanted.reset();
        m_report = attachment.report();
        m_session.setModel(
            std::make_shared<AttachedModel>(AttachedModel{model->path, attachment, {model, &model->content}}));
        showStatus(&attachment);
        if (isNews)
            say(plain(m_report));
    }

    void reject(const ModelPtr &model, const Refusal &refusal)
    {
        if (model == m_attached) {
            // Its network has changed. It is tried again at the next change.
            m_wanted = std::exchange(m_attached, nullptr);
            m_session.setModel(nullptr);
            showStatus(nullptr);
        } else if (m_attached || !m_session.document.isLive()) {
            m_wanted.reset();
            m_matchedGraphs.reset();
        }
        if (std::exchange(m_reason, refusal.message) != refusal.message)
            showRefusal(aboutFile(model->path, refusal));
    }

    void showRefusal(const Refusal &refusal)
    {
        if (!m_shell.isInteractive())
            return m_shell.fail(refusal);
        const QString kept = m_attached ? tr(" %1 stays attached.").arg(plain(m_attached->content.name)) : "";
        say(plain(refusal.message) + kept, tr("Choose another…"), [this] { askForModel(); });
    }

    void showStatus(const Attachment *attachment)
    {
        m_detach->setEnabled(attachment != nullptr);
        m_status->setVisible(attachment != nullptr);
        if (!attachment)
            return;
        constexpr int widestName = 260;
        m_status->setText(
            tr("%1: %2 of %3")
                .arg(m_status->fontMetrics().elidedText(plain(m_attached->content.name), Qt::ElideMiddle, widestName),
                     countText(attachment->matchedLayers()), countText(attachment->layers(), "layer")));
        m_status->setToolTip(tooltip(plain(m_attached->path.string()), {plain(attachment->report())}));
    }

    void forget()
    {
        for (Job *job : {&m_reading, &m_matching, &m_searching})
            job->cancel();
        m_wanted = m_attached = nullptr;
        showStatus(nullptr);
    }

    void detach()
    {
        forget();
        m_session.setModel(nullptr);
        say({});
    }

    Shell &m_shell;
    Session &m_session;
    QLabel *m_status;
    QAction *m_detach = nullptr;

    ModelPtr m_wanted; // Read, but not yet found to fit. It takes the attached one's place only if it does.
    ModelPtr m_attached;
    std::optional<std::vector<std::shared_ptr<const Graph>>> m_matchedGraphs;
    std::string m_report; // Of the attached one.
    std::string m_reason; // Why the wanted one last did not fit.
    Job m_reading;
    Job m_matching;
    Job m_searching;
};

} // namespace

std::unique_ptr<Feature> makeModelsFeature(Shell &shell)
{
    return std::make_unique<ModelsFeature>(shell);
}

} // namespace layerline
