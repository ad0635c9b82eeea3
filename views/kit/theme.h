#pragma once

#include <QColor>
#include <QFont>
#include <QIcon>

#include <string_view>

namespace layerline {

// The one palette of all views. Orange means time and blue means selection, a pair that colour blindness leaves apart.
struct Theme {
    bool isDark = false;
    QColor window;  // Behind panels: bars and titles.
    QColor surface; // Behind content.
    QColor raised;  // Alternate rows, and boxes that say nothing by their colour.
    QColor line;
    QColor text;
    QColor mutedText;
    QColor accent;
    QColor selection; // The accent as a background for ordinary text.
    QColor warning;
    QColor neutralSpan;

    // From 0, hardly any, to 1, the most.
    QColor heat(double level) const;
    // From -1, better, through 0 to 1, worse.
    QColor change(double level) const;
    // The Okabe-Ito colours, in turn.
    QColor category(std::size_t index) const;
    QColor categoryOf(std::string_view name) const;
    QColor backend(std::string_view name) const;
    // Whichever of black and white reads better on `fill`.
    static QColor textOn(const QColor &fill);
};

const Theme &theme();
// Restyles the whole application. Widgets then get QEvent::PaletteChange.
void applyTheme(bool isDark);

QColor blend(const QColor &from, const QColor &to, double amount);
QColor withAlpha(QColor colour, double alpha);
QFont smallFont(QFont::Weight weight = QFont::Normal);
// One of resources/icons, in the colour of the text at the time it is painted.
QIcon icon(const QString &name);

} // namespace layerline
