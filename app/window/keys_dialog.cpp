#include "app/window/keys_dialog.h"

#include <QDialog>
#include <QDialogButtonBox>
#include <QGridLayout>
#include <QLabel>
#include <QMenu>

namespace layerline {

void showKeys(QWidget &window, const std::map<MenuName, QMenu *> &menus)
{
    std::vector<std::pair<QString, QString>> keys;
    for (const auto &[name, menu] : menus) {
        for (const QAction *action : menu->actions()) {
            if (!action->shortcut().isEmpty())
                keys.emplace_back(action->shortcut().toString(QKeySequence::NativeText),
                                  action->text().remove('&').remove("…"));
        }
    }
    keys.insert(keys.end(), {{QObject::tr("Enter"), QObject::tr("Next match, in the search box")},
                             {QObject::tr("Ctrl+wheel, pinch"), QObject::tr("Zoom at the pointer")},
                             {QObject::tr("Shift+drag"), QObject::tr("Pan the timeline")},
                             {QObject::tr("Drag"), QObject::tr("Add up an area, or choose inferences")},
                             {QObject::tr("Arrows"), QObject::tr("Move within a panel")},
                             {QObject::tr("Shift+Left, Right"), QObject::tr("Stretch a range of inferences")},
                             {QObject::tr("Space, double-click"), QObject::tr("Fold or unfold a node of the graph")},
                             {QObject::tr("Right-click"), QObject::tr("Commands for what is there")}});
    auto *dialog = new QDialog(&window);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setWindowTitle(QObject::tr("Keys"));
    auto *grid = new QGridLayout(dialog);
    grid->setContentsMargins(18, 16, 18, 12);
    grid->setHorizontalSpacing(16);
    grid->setVerticalSpacing(4);
    const int rows = static_cast<int>(keys.size() + 1) / 2;
    for (int index = 0; const auto &[key, meaning] : keys) {
        grid->addWidget(makeLabel(key, "heading"), index % rows, index / rows * 2, Qt::AlignRight);
        grid->addWidget(makeLabel(meaning), index % rows, index / rows * 2 + 1);
        ++index;
    }
    auto *buttons = new QDialogButtonBox(QDialogButtonBox::Close);
    QObject::connect(buttons, &QDialogButtonBox::rejected, dialog, &QDialog::close);
    grid->addWidget(buttons, rows, 0, 1, 4);
    dialog->open();
}

} // namespace layerline
