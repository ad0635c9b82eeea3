#include "views/tables/scope_box.h"

#include "views/state/span_text.h"
#include "views/state/uses.h"

#include <QComboBox>

namespace layerline {

QComboBox *makeScopeBox(SelectionState &state)
{
    auto *box = new QComboBox;
    box->setAccessibleName(QObject::tr("Inferences covered"));
    box->setMinimumContentsLength(12);
    box->setSizeAdjustPolicy(QComboBox::AdjustToContents);
    const auto fill = [box, &state] {
        const Selection &selection = *state;
        box->clear();
        box->addItem(QObject::tr("All inferences"), raw(Scope::All));
        if (selection.inference)
            box->addItem(inferenceTitle(*selection.inference), raw(Scope::Inference));
        if (selection.range)
            box->addItem(
                QObject::tr("Inferences %1 to %2").arg(raw(selection.range->first)).arg(raw(selection.range->end) - 1),
                raw(Scope::Range));
        box->setCurrentIndex(box->findData(raw(selection.scope)));
        box->setEnabled(box->count() > 1);
        if (box->parentWidget())
            box->setVisible(!state.network() || state.network()->graph->hasTimeline);
    };
    fill();
    QObject::connect(&state, &SelectionState::changed, box, fill);
    QObject::connect(box, &QComboBox::activated, box,
                     [box, &state] { state.setScope(toId<Scope>(box->currentData().toUInt())); });
    return box;
}

} // namespace layerline
