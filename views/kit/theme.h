#pragma once

#include "model/graph/palette.h"

#include <QColor>
#include <QFont>
#include <QIcon>

#include <string_view>

namespace layerline {

using Theme = BasicPalette<QColor>;

const Theme &theme();
// Restyles the whole application. Widgets then get QEvent::PaletteChange.
void applyTheme(bool isDark);

QColor blend(const QColor &from, const QColor &to, double amount);
QColor textOn(const QColor &fill);
QColor withAlpha(QColor colour, double alpha);
QFont smallFont(QFont::Weight weight = QFont::Normal);
// One of resources/icons, in the colour of the text at the time it is painted.
QIcon icon(const QString &name);

} // namespace layerline
