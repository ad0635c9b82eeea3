#pragma once

#include "model/base/types.h"
#include "views/kit/plot.h"

#include <QCoreApplication>

#include <array>

namespace layerline {

// The durations of a comparison's two sides, the base first, as shares of each side.
class OverlaidHistograms : public Plot
{
    Q_DECLARE_TR_FUNCTIONS(OverlaidHistograms)

public:
    static QColor baseColour();
    void display(const QString &title, const std::array<std::vector<Nanoseconds>, 2> &sides);

protected:
    void paintOver(QPainter &painter) override;

private:
    static QColor colourOf(std::size_t side);

    QString m_title;
    std::size_t m_beyond = 0;
};

} // namespace layerline
