#include "views/kit/theme.h"

#include <QApplication>
#include <QDir>
#include <QFile>
#include <QFontDatabase>
#include <QIconEngine>
#include <QPainter>
#include <QPalette>
#include <QSvgRenderer>
#include <QToolTip>

#include <array>
#include <cmath>
#include <span>

namespace layerline {
namespace {

Theme &currentTheme()
{
    static Theme current;
    return current;
}

QByteArray readResource(const QString &name)
{
    QFile file(":/" + name);
    return file.open(QIODevice::ReadOnly) ? file.readAll() : QByteArray();
}

class ThemedIcon : public QIconEngine
{
public:
    explicit ThemedIcon(QByteArray svg) : m_svg(std::move(svg)) {}

    void paint(QPainter *painter, const QRect &rect, QIcon::Mode mode, QIcon::State) override
    {
        const QColor colour = blend(theme().text, theme().window, mode == QIcon::Disabled ? 0.65 : 0.15);
        QSvgRenderer(QByteArray(m_svg).replace("currentColor", colour.name().toLatin1())).render(painter, rect);
    }

    QPixmap pixmap(const QSize &size, QIcon::Mode mode, QIcon::State state) override
    {
        QPixmap result(size);
        result.fill(Qt::transparent);
        QPainter painter(&result);
        paint(&painter, result.rect(), mode, state);
        return result;
    }

    QIconEngine *clone() const override { return new ThemedIcon(m_svg); }

private:
    QByteArray m_svg;
};

QPalette paletteOf(const Theme &colours)
{
    QPalette palette(colours.window, colours.window);
    for (const auto role : {QPalette::WindowText, QPalette::Text, QPalette::ButtonText, QPalette::HighlightedText,
                            QPalette::ToolTipText}) {
        palette.setColor(role, colours.text);
        palette.setColor(QPalette::Disabled, role, blend(colours.text, colours.window, 0.6));
    }
    palette.setColor(QPalette::Base, colours.surface);
    palette.setColor(QPalette::ToolTipBase, colours.window);
    palette.setColor(QPalette::AlternateBase, colours.raised);
    palette.setColor(QPalette::Highlight, colours.selection);
    palette.setColor(QPalette::Link, colours.accent);
    palette.setColor(QPalette::PlaceholderText, colours.mutedText);
    return palette;
}

} // namespace

QColor textOn(const QColor &fill)
{
    return inkOn(fill.rgb());
}

const Theme &theme()
{
    return currentTheme();
}

void applyTheme(bool isDark)
{
    const Theme &colours = currentTheme() = Theme{isDark};
    if (qApp->styleSheet().isEmpty()) {
        QApplication::setStyle("Fusion");
        // The relocatable archive brings its fonts along.
        for (const QFileInfo &file :
             QDir(qApp->applicationDirPath() + "/../share/layerline/fonts").entryInfoList(QDir::Files))
            QFontDatabase::addApplicationFont(file.filePath());
        QFont font = QApplication::font();
        font.setFamilies({"Inter", font.family()});
        // Shaping would draw the x of conv3x3 as a multiplication sign, and -> as an arrow.
        font.setStyleStrategy(QFont::PreferNoShaping);
        QApplication::setFont(font);
    }
    QString sheet = QString::fromUtf8(readResource("style.qss"));
    const std::array<std::pair<const char *, QColor>, 10> names{{{"@window", colours.window},
                                                                 {"@surface", colours.surface},
                                                                 {"@raised", colours.raised},
                                                                 {"@line", colours.line},
                                                                 {"@text", colours.text},
                                                                 {"@muted", colours.mutedText},
                                                                 {"@accent", colours.accent},
                                                                 {"@selection", colours.selection},
                                                                 {"@warning", colours.warning},
                                                                 {"@handle", colours.neutralSpan}}};
    for (const auto &[name, colour] : names)
        sheet.replace(name, colour.name());
    QApplication::setPalette(paletteOf(colours));
    QToolTip::setPalette(paletteOf(colours));
    qApp->setStyleSheet(sheet);
}

QColor blend(const QColor &from, const QColor &to, double amount)
{
    return blend(from.rgb(), to.rgb(), amount);
}

QColor withAlpha(QColor colour, double alpha)
{
    colour.setAlphaF(static_cast<float>(alpha));
    return colour;
}

QFont smallFont(QFont::Weight weight)
{
    QFont font = QApplication::font();
    font.setPointSizeF(font.pointSizeF() * 0.9);
    font.setWeight(weight);
    return font;
}

QIcon icon(const QString &name)
{
    return QIcon(new ThemedIcon(readResource("icons/" + name + ".svg")));
}

} // namespace layerline
