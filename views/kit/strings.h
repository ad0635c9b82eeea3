#pragma once

// The model's text as Qt's. Whatever comes from a trace goes through `plain`, and through `html` where Qt reads markup.

#include "model/base/text.h"

#include <QStringList>

namespace layerline {

inline QString plain(std::string_view text)
{
    constexpr std::size_t longest = 2000; // Qt takes seconds to wrap an unbroken word of 100,000 characters.
    return QString::fromStdString(printable(text.size() > longest ? shortened(text, longest) : text));
}

inline QString html(std::string_view text)
{
    return plain(text).toHtmlEscaped();
}

template <typename Number>
QString durationText(Number nanoseconds)
{
    return QString::fromStdString(formatDuration(nanoseconds));
}

inline QString exactText(Nanoseconds time)
{
    return QString::fromStdString(formatExactTime(time));
}

inline QString countText(std::uint64_t count, std::string_view noun = {})
{
    return QString::fromStdString(noun.empty() ? formatCount(count) : formatCount(count, noun));
}

inline QString percentText(double fraction)
{
    return QString::fromStdString(formatPercent(fraction));
}

inline QString quantityText(double quantity, std::string_view unit = {})
{
    return QString::fromStdString(formatQuantity(quantity, unit));
}

// The end of a scoped name says the most.
inline Qt::TextElideMode elisionOf(const QString &name)
{
    return name.contains('/') ? Qt::ElideLeft : Qt::ElideMiddle;
}

// Qt guesses whether a tooltip is markup, so every one is made so. `title` and `lines` are plain text.
inline QString tooltip(const QString &title, const QStringList &lines = {})
{
    constexpr int longestUnwrapped = 100;
    QString text = QString(title.size() > longestUnwrapped ? "<p>" : "<p style='white-space:pre'>") + "<b>" +
                   title.left(10 * qsizetype{longestUnwrapped}).toHtmlEscaped() + "</b>";
    for (const QString &line : lines)
        text += "<br>" + line.toHtmlEscaped();
    return text + "</p>";
}

} // namespace layerline
