#include "app/window/features/live_recording.h"

#include "app/export/output_file.h"
#include "views/kit/strings.h"

#include <QCoreApplication>
#include <QDateTime>
#include <QDir>
#include <QFileDialog>
#include <QMessageBox>
#include <QSettings>
#include <QStandardPaths>
#include <QTimer>
#include <QUuid>

namespace layerline {
namespace {

constexpr const char *saveFolderKey = "live/saveFolder";

QString nameForNow()
{
    return QDateTime::currentDateTime().toString("yyyy-MM-dd-HHmmss");
}

QString usualFolder()
{
    return QStandardPaths::writableLocation(QStandardPaths::GenericDataLocation) + "/layerline/unsaved";
}

} // namespace

QString LiveRecording::folder() const
{
    return m_shell.settings().value("live/unsavedFolder", usualFolder()).toString();
}

Status LiveRecording::begin()
{
    const QDir place(m_shell.isInteractive() ? folder() : QDir::tempPath());
    // A folder that was there before, and that the user chose, may be meant for sharing.
    if ((!place.exists() || place == usualFolder()) && place.mkpath("."))
        QFile::setPermissions(place.path(), QFile::ReadOwner | QFile::WriteOwner | QFile::ExeOwner);
    const QString name = nameForNow() + '-' + QUuid::createUuid().toString(QUuid::Id128).left(8) + ".llcap";
    return live::RecordingFile::create(place.filePath(name).toStdString(), true).map([&](auto file) {
        m_file = std::move(file);
        if (!m_shell.isInteractive())
            m_file->remove(); // A screenshot leaves nothing behind, however it ends.
    });
}

std::optional<std::filesystem::path> LiveRecording::askWhere()
{
    QFileDialog dialog(&m_shell.widget(), tr("Save the recording"),
                       m_shell.settings().value(saveFolderKey, QDir::currentPath()).toString(),
                       tr("Layerline recording (*.llcap)"));
    dialog.setAcceptMode(QFileDialog::AcceptSave);
    dialog.setDefaultSuffix("llcap");
    dialog.selectFile(nameForNow() + ".llcap");
    if (dialog.exec() != QDialog::Accepted)
        return std::nullopt;
    const QFileInfo chosen(dialog.selectedFiles().value(0));
    m_shell.settings().setValue(saveFolderKey, chosen.absolutePath());
    return chosen.filesystemAbsoluteFilePath();
}

bool LiveRecording::saveAs(const std::filesystem::path &path)
{
    Status status = checkOutput(path, ".llcap", m_shell.exportSource().files);
    if (status)
        waitForWork(m_shell.widget(), tr("Copying the recording…"),
                    [&, file = m_file] { status = file->saveAs(path); });
    m_shell.showBanner("save", status ? QString() : plain(status.error().message));
    if (status)
        m_shell.rememberFile(path);
    return status.has_value();
}

void LiveRecording::save()
{
    const std::optional<std::filesystem::path> path = askWhere();
    // A recovered recording is on show as a file, which has now moved.
    if (path && m_file && saveAs(*path) && m_isRecovered)
        m_shell.openFile(*path);
}

bool LiveRecording::mayDiscard(const std::function<void()> &finish)
{
    if (!m_file || !m_file->hasUnsavedData() || !m_shell.isInteractive())
        return true;
    QMessageBox question(QMessageBox::NoIcon, tr("Unsaved recording"), tr("Save the recording before closing it?"),
                         QMessageBox::Save | QMessageBox::Discard | QMessageBox::Cancel, &m_shell.widget());
    question.setInformativeText(tr("What is not saved is deleted. A running application is not affected."));
    question.setDefaultButton(QMessageBox::Save);
    if (const int answer = question.exec(); answer != QMessageBox::Save)
        return answer == QMessageBox::Discard;
    const std::optional<std::filesystem::path> path = askWhere();
    if (!path)
        return false;
    finish();
    return saveAs(*path);
}

void LiveRecording::discard()
{
    if (m_file)
        std::exchange(m_file, nullptr)->remove();
    // Once closing has cleared the banners.
    if (std::exchange(m_isRecovered, false))
        QTimer::singleShot(0, this, &LiveRecording::offerLeftovers);
}

void LiveRecording::offerLeftovers()
{
    QFileInfoList leftovers = QDir(folder()).entryInfoList({"*.llcap"}, QDir::Files, QDir::Time);
    // An empty one goes with its claim.
    leftovers.removeIf([](const QFileInfo &leftover) {
        const auto claimed = live::RecordingFile::claim(leftover.filesystemFilePath());
        return !claimed || claimed->size() == 0;
    });
    if (leftovers.isEmpty())
        return;
    const QFileInfo newest = leftovers.front();
    QString text = tr("Layerline did not close properly, and left a recording that is not saved: %1, from %2.")
                       .arg(quantityText(static_cast<double>(newest.size()), "B"),
                            newest.lastModified().toString("yyyy-MM-dd HH:mm"));
    if (leftovers.size() > 1)
        text += ' ' + tr("Close it to be offered the next of %1.").arg(leftovers.size());
    m_shell.showBanner("leftover", text, tr("Open it"), [this, newest] { recover(newest.filesystemFilePath()); });
}

void LiveRecording::recover(const std::filesystem::path &path)
{
    if (!m_shell.closeCapture())
        return;
    std::shared_ptr<live::RecordingFile> claimed = live::RecordingFile::claim(path);
    if (!claimed) {
        m_shell.showBanner("leftover", tr("Another Layerline has taken that recording."));
        return;
    }
    m_shell.openFile(path);
    m_file = std::move(claimed);
    m_isRecovered = true;
    m_shell.showBanner("recovered", tr("This recording was recovered, and is not saved yet."), tr("Save…"),
                       [this] { save(); });
}

} // namespace layerline
