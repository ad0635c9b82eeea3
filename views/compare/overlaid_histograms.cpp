#include "views/compare/overlaid_histograms.h"

#include "model/base/percentile.h"
#include "views/kit/strings.h"
#include "views/kit/theme.h"

#include <QPainter>

namespace layerline {

QColor OverlaidHistograms::baseColour()
{
    return blend(theme().mutedText, theme().surface, 0.35);
}

QColor OverlaidHistograms::colourOf(std::size_t side)
{
    return side == 0 ? baseColour() : theme().heat(0.7);
}

void OverlaidHistograms::display(const QString &title, const std::array<std::vector<Nanoseconds>, 2> &sides)
{
    constexpr int binCount = 30;
    m_title = title;
    // Stalls would squeeze the rest into one bin, so each side reaches only a little past its bulk.
    double low = std::numeric_limits<double>::max();
    double high = 0;
    for (std::vector<Nanoseconds> values : sides) {
        if (values.empty())
            continue;
        const auto upper = static_cast<double>(percentileOf(values, 75));
        const double reach = std::max(3 * (upper - static_cast<double>(percentileOf(values, 25))), upper / 5);
        low = std::min(low, static_cast<double>(std::ranges::min(values)));
        high = std::max(high, std::min(static_cast<double>(std::ranges::max(values)), upper + reach));
    }
    low = std::min(low, high);
    const double margin = std::max({(high - low) / 20, high / 50, 1.0});
    low = std::max(0.0, low - margin);
    high += margin;

    std::vector<Series> series;
    double tallest = 0;
    m_beyond = 0;
    for (std::size_t side = 0; side < sides.size(); ++side) {
        std::array<double, binCount> percents{};
        for (const Nanoseconds value : sides[side]) {
            if (const double bin = (static_cast<double>(value) - low) / (high - low) * binCount; bin < binCount)
                percents[static_cast<std::size_t>(bin)] += 100 / static_cast<double>(sides[side].size());
            else
                ++m_beyond;
        }
        Series &outline = series.emplace_back(Series{.line = colourOf(side), .fill = withAlpha(colourOf(side), 0.4)});
        outline.points << QPointF(low, 0);
        for (int bin = 0; bin < binCount; ++bin) {
            for (const int edge : {bin, bin + 1})
                outline.points << QPointF(low + (high - low) * edge / binCount, percents[bin]);
        }
        outline.points << QPointF(high, 0);
        tallest = std::max(tallest, std::ranges::max(percents));
    }
    constexpr double roomForKey = 1.45;
    Axis shares = Axis::round(0, tallest, 2, [](double percent) { return QString("%1%").arg(percent); });
    shares.high *= roomForKey;
    show(Axis::time(low, high, 5), shares, series);
}

void OverlaidHistograms::paintOver(QPainter &painter)
{
    painter.setFont(smallFont());
    QRectF line(area().left(), 2, area().width(), painter.fontMetrics().height());
    const auto takeRight = [&](const QString &text) {
        painter.drawText(line, Qt::AlignRight, text);
        line.setWidth(line.width() - painter.fontMetrics().horizontalAdvance(text) - 4);
    };
    painter.setPen(theme().mutedText);
    for (const std::size_t side : {1, 0}) {
        takeRight(side == 0 ? tr("base") : tr("new"));
        painter.fillRect(QRectF(line.right() - 8, line.center().y() - 4, 8, 8), colourOf(side));
        line.setWidth(line.width() - 18);
    }
    if (m_beyond > 0)
        painter.drawText(QRectF(area().left(), line.bottom(), area().width(), line.height()), Qt::AlignRight,
                         tr("%1 beyond →").arg(countText(m_beyond)));
    painter.setPen(theme().text);
    painter.setFont(smallFont(QFont::DemiBold));
    painter.drawText(line, Qt::AlignLeft,
                     painter.fontMetrics().elidedText(m_title, Qt::ElideMiddle, static_cast<int>(line.width())));
}

} // namespace layerline
