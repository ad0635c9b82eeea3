#include "views/tables/scope_box.h"

#include "views/state/session.h"

#include <QComboBox>

namespace layerline {

QComboBox *makeScopeBox(Session &session)
{
    auto *box = new QComboBox;
    box->setAccessibleName(QObject::tr("Inferences covered"));
    box->setMinimumContentsLength(16);
    box->setSizeAdjustPolicy(QComboBox::AdjustToContents);
    const auto fill = [box, &session] {
        const Selection &selection = session.selection();
        box->clear();
        box->addItem(QObject::tr("All inferences"), raw(Scope::All));
        if (selection.inference)
            box->addItem(QObject::tr("Inference %1").arg(raw(*selection.inference)), raw(Scope::Inference));
        if (selection.range)
            box->addItem(
                QObject::tr("Inferences %1 to %2").arg(raw(selection.range->first)).arg(raw(selection.range->end) - 1),
                raw(Scope::Range));
        box->setCurrentIndex(box->findData(raw(selection.scope)));
        box->setEnabled(box->count() > 1);
    };
    fill();
    QObject::connect(&session, &Session::selectionChanged, box, fill);
    QObject::connect(box, &QComboBox::activated, box,
                     [box, &session] { session.setScope(toId<Scope>(box->currentData().toUInt())); });
    return box;
}

} // namespace layerline
