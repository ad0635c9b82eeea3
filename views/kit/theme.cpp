#include "views/kit/theme.h"

#include "model/base/scales.h"

#include <QApplication>
#include <QFile>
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

Theme makeTheme(bool isDark)
{
    const auto pick = [&](QRgb light, QRgb dark) { return QColor(isDark ? dark : light); };
    return {.isDark = isDark,
            .window = pick(0xF1F3F6, 0x22262D),
            .surface = pick(0xFFFFFF, 0x181B20),
            .raised = pick(0xF7F8FA, 0x1D2127),
            .line = pick(0xD9DEE5, 0x363C46),
            .text = pick(0x1C2430, 0xE4E8EE),
            .mutedText = pick(0x5B6675, 0x9BA6B5),
            .accent = pick(0x0B63CE, 0x62AEFF),
            .selection = pick(0xD9E9FD, 0x1F3D61),
            .warning = pick(0xB3420A, 0xFFAB66),
            .neutralSpan = pick(0xC9D3E0, 0x46536A)};
}

Theme &currentTheme()
{
    static Theme current = makeTheme(false);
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

QColor Theme::heat(double level) const
{

    constexpr std::array<QRgb, 5> dark{0x32353C, 0x63472E, 0xA35E22, 0xE58A2B, 0xFFC65C};
    return {colourAlong(isDark ? dark : lightHeat, level)};
}

QColor Theme::change(double level) const
{
    constexpr std::array<QRgb, 3> light{0xF3EFE8, 0x8FCFC4, 0x0B7568};
    constexpr std::array<QRgb, 3> dark{0x32353C, 0x1F7A70, 0x63DCC9};
    return level >= 0 ? heat(level) : QColor(colourAlong(isDark ? dark : light, -level));
}

QColor Theme::category(std::size_t index) const
{
    constexpr std::array<QRgb, 7> colours{0x56B4E9, 0xE69F00, 0x009E73, 0xCC79A7, 0x0072B2, 0xD55E00, 0xF0E442};
    return blend(QColor(colours[index % colours.size()]), surface, 0.2);
}

QColor Theme::categoryOf(std::string_view name) const
{
    return category(std::hash<std::string_view>()(name));
}

// Arm NN's own keep their colours in every capture, and none is the orange of time.
QColor Theme::backend(std::string_view name) const
{
    if (name == "CpuRef")
        return neutralSpan;
    constexpr std::array<std::size_t, 3> others{3, 4, 6};
    return category(name == "CpuAcc" ? 0 : name == "GpuAcc" ? 2 : others[name.size() % others.size()]);
}

QColor Theme::textOn(const QColor &fill)
{
    const auto linear = [](float channel) { return channel * channel; };
    const double luminance =
        0.2126 * linear(fill.redF()) + 0.7152 * linear(fill.greenF()) + 0.0722 * linear(fill.blueF());
    return luminance > 0.28 ? QColor(0x14181F) : QColor(0xFFFFFF);
}

const Theme &theme()
{
    return currentTheme();
}

void applyTheme(bool isDark)
{
    const Theme &colours = currentTheme() = makeTheme(isDark);
    if (qApp->styleSheet().isEmpty()) {
        QApplication::setStyle("Fusion");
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
    const auto mix = [&](int a, int b) { return a + static_cast<int>(std::lround((b - a) * amount)); };
    return {mix(from.red(), to.red()), mix(from.green(), to.green()), mix(from.blue(), to.blue())};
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
