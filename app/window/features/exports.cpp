#include "app/window/feature.h"

#include "app/commands/export.h"
#include "views/kit/strings.h"

#include <QFileDialog>
#include <QMenu>
#include <QMessageBox>
#include <QPushButton>
#include <QSettings>

namespace layerline {
namespace {

const QString bannerKey = "export";
const QString folderKey = "export/folder";

class ExportsFeature : public Feature
{
public:
    explicit ExportsFeature(Shell &shell) : m_shell(shell), m_menu(shell.addSubmenu(MenuName::File, tr("E&xport")))
    {
        for (const ExportFormat &format : exportFormats()) {
            const QString text = QString("%1 (%2)…").arg(plain(format.title), plain(format.extension));
            QAction *action = m_menu->addAction(text, this, [this, &format] { ask(format); });
            action->setObjectName("Export " + plain(format.extension));
            m_actions.push_back(action);
        }
        connect(&shell.session().document, &OpenDocument::changed, this, &ExportsFeature::updateMenu);
        updateMenu();
    }

    bool mayCloseCapture() override
    {
        if (!m_job.isRunning())
            return true;
        QMessageBox box(QMessageBox::Question, tr("Export"), tr("An export is still being written."),
                        QMessageBox::NoButton, &m_shell.widget());
        box.setDefaultButton(box.addButton(tr("Let it finish"), QMessageBox::RejectRole));
        const QAbstractButton *abandon = box.addButton(tr("Abandon it"), QMessageBox::DestructiveRole);
        box.exec();
        return box.clickedButton() == abandon;
    }

    void captureClosing() override
    {
        m_stop.request_stop();
        m_job.cancel();
    }

private:
    // Half a file would pass for the whole, so one that is still loading has to wait. A live capture never is whole.
    void updateMenu()
    {
        const Session &session = m_shell.session();
        const bool isReady = session.document.trace().isComplete ||
                             (session.document.isLive() && session.document.trace().spans.size() > 0);
        m_menu->setEnabled(isReady);
        for (std::size_t at = 0; at < m_actions.size(); ++at) {
            const bool hasSource = !exportFormats()[at].copiesStream || m_shell.file();
            m_actions[at]->setEnabled(isReady && hasSource && !m_job.isRunning());
        }
    }

    QString suggestion(const ExportFormat &format) const
    {
        const QFileInfo capture(m_shell.file().value_or("capture"));
        const QDir folder(m_shell.settings().value(folderKey, capture.absolutePath()).toString());
        QString stem = capture.fileName();
        for (const QString ending : {".gz", ".zst"})
            stem.chop(stem.endsWith(ending) ? ending.size() : 0);
        stem = QFileInfo(stem).completeBaseName();
        const QString plainName = folder.filePath(stem + plain(format.extension));
        return QFileInfo(plainName) == capture ? folder.filePath(stem + "-export" + plain(format.extension))
                                               : plainName;
    }

    void ask(const ExportFormat &format)
    {
        // Taken first: a live capture moves on, and may end, while the dialog is open.
        ExportSource source = m_shell.exportSource();
        QFileDialog dialog(&m_shell.widget(), tr("Export"), suggestion(format),
                           QString("%1 (*%2)").arg(plain(format.title), plain(format.extension)));
        dialog.setAcceptMode(QFileDialog::AcceptSave);
        dialog.setDefaultSuffix(plain(format.extension));
        if (dialog.exec() != QDialog::Accepted)
            return;
        const QFileInfo output(dialog.selectedFiles().constFirst());
        m_shell.settings().setValue(folderKey, output.absolutePath());
        write(output.filesystemFilePath(), format, std::move(source));
    }

    // It is stopped apart from the job, so that the banner tells what became of the file even then.
    void write(const std::filesystem::path &output, const ExportFormat &format, ExportSource source)
    {
        m_stop = {};
        m_job.start([output, &format, source = std::move(source), stop = m_stop.get_token()](
                        const std::stop_token &) { return exportTo(output, format, source, stop); },
                    [this, output](const Status &status) {
                        m_shell.showBanner(bannerKey, status ? tr("Exported %1").arg(plain(output.string()))
                                                             : plain(status.error().message));
                        updateMenu();
                    });
        m_shell.showBanner(bannerKey, tr("Exporting %1…").arg(plain(output.filename().string())), tr("Cancel"),
                           [this] { m_stop.request_stop(); });
        updateMenu();
    }

    Shell &m_shell;
    QMenu *m_menu;
    std::vector<QAction *> m_actions; // By format.
    std::stop_source m_stop;
    Job m_job;
};

} // namespace

std::unique_ptr<Feature> makeExportsFeature(Shell &shell)
{
    return std::make_unique<ExportsFeature>(shell);
}

} // namespace layerline
