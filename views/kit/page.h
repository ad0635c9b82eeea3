#pragma once

// Pages of text that stand in for the views.

#include "views/kit/panel.h"

#include <QGridLayout>
#include <QLabel>
#include <QScrollArea>

namespace layerline {

constexpr int pageWidth = 640;

inline QLabel *makeParagraph(const QString &text, const char *role = "muted")
{
    QLabel *label = makeLabel(text, role);
    label->setWordWrap(true);
    label->setTextInteractionFlags(Qt::TextSelectableByMouse);
    return label;
}

inline void showCentred(QScrollArea &area, QWidget *column)
{
    auto *page = new QWidget;
    page->setObjectName("page");
    column->setFixedWidth(pageWidth);
    // By stretches: with an alignment, the column would be denied the height that its wrapped text needs.
    auto *centred = new QGridLayout(page);
    centred->addWidget(column, 1, 1);
    centred->setRowStretch(0, 2);
    centred->setRowStretch(2, 3);
    centred->setColumnStretch(0, 1);
    centred->setColumnStretch(2, 1);
    area.setWidget(page);
    area.setWidgetResizable(true);
    area.setFrameShape(QFrame::NoFrame);
}

} // namespace layerline
