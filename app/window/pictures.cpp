#include "app/window/pictures.h"

#include "app/export/output_file.h"
#include "app/window/workspace.h"

#include <QBuffer>
#include <QFileDialog>
#include <QMenu>

namespace layerline {

void addPictureMenu(Shell &shell, Workspace &workspace)
{
    QMenu *menu = shell.addSubmenu(MenuName::File, QObject::tr("Save a &picture of"));
    const auto add = [&shell, menu](const QString &name, QWidget *widget) {
        menu->addAction(name + "…", widget, [&shell, name, widget] {
            const QString path = QFileDialog::getSaveFileName(&shell.widget(), QObject::tr("Save a picture"),
                                                              name.toLower() + ".png", QObject::tr("PNG (*.png)"));
            if (const Status saved = path.isEmpty() ? Status() : savePicture(shell, *widget, path.toStdString());
                !saved)
                shell.fail(saved.error());
        });
    };
    QObject::connect(menu, &QMenu::aboutToShow, menu, [&shell, &workspace, menu, add] {
        menu->clear();
        add(QObject::tr("Window"), &shell.widget());
        for (Panel *panel : workspace.shownPanels())
            add(panel->windowTitle(), panel);
    });
}

Status savePicture(const Shell &shell, QWidget &widget, const std::filesystem::path &path)
{
    QBuffer png;
    widget.grab().save(&png, "PNG");
    return writeAtomically(path, ".png", shell.exportSource().files, [&](std::ostream &out) {
        out.write(png.data().data(), png.data().size());
        return Status();
    });
}

} // namespace layerline
