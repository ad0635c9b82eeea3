#include "views/breakdown/icicle.h"

#include "model/statistics/robust.h"
#include "views/kit/strings.h"
#include "views/kit/theme.h"

#include <QMouseEvent>
#include <QPainter>
#include <QToolTip>

namespace layerline {

Icicle::Icicle(const Uses &state) : Uses(state)
{
    setAccessibleName(tr("Costs as an icicle"));
    setMinimumHeight(90);
    setFocusPolicy(Qt::ClickFocus);
    connect(&m_selection, &SelectionState::changed, this, qOverload<>(&QWidget::update));
}

void Icicle::display(BreakdownPtr result)
{
    const bool isSameTree = result && m_result && m_top < result->tree.nodes.size() &&
                            result->tree.nodes[m_top].name == m_result->tree.nodes[m_top].name;
    m_top = isSameTree ? m_top : 0;
    m_result = std::move(result);
    update();
}

std::vector<Icicle::Box> Icicle::boxes() const
{
    if (!m_result)
        return {};
    constexpr double margin = 8;
    const std::vector<Breakdown::Node> &nodes = m_result->tree.nodes;
    // Until their number is known, rows are one unit high.
    std::vector<Box> all{{m_top, QRectF(margin, 0, width() - 2 * margin, 1)}};
    for (std::size_t at = 0; at < all.size(); ++at) {
        const auto [node, rect] = all[at];
        double left = rect.left();
        for (const std::size_t child : nodes[node].children) {
            const double room = nodes[child].totals.self > 0
                                    ? rect.width() * ratioOf(nodes[child].totals.self, nodes[node].totals.self)
                                    : 0;
            if (room < 1)
                break;
            all.emplace_back(child, QRectF(std::exchange(left, left + room), rect.bottom(), room, 1));
        }
    }
    const double rowHeight =
        std::min(2.0 * fontMetrics().height() + 14, (height() - 2 * margin) / all.back().second.bottom());
    for (auto &[node, rect] : all)
        rect = QRectF(rect.left(), margin + rect.top() * rowHeight, rect.width(), rowHeight);
    return all;
}

QRectF Icicle::rectOf(std::size_t node) const
{
    const std::vector<Box> all = boxes();
    const auto found = std::ranges::find(all, node, &Box::first);
    return found == all.end() ? QRectF() : found->second;
}

std::optional<std::size_t> Icicle::nodeAt(QPointF position) const
{
    for (const auto &[node, rect] : boxes()) {
        if (rect.contains(position))
            return node;
    }
    return std::nullopt;
}

QString Icicle::figuresOf(std::size_t node) const
{
    return percentText(m_result->costs->shareOf(m_result->tree.nodes[node].totals));
}

void Icicle::paintEvent(QPaintEvent *)
{
    QPainter painter(this);
    painter.fillRect(rect(), theme().surface);
    const std::optional<LayerId> chosen = m_selection->layer;
    for (const auto &[node, rect] : boxes()) {
        const Breakdown::Node &shown = m_result->tree.nodes[node];
        const QRectF box = rect.adjusted(0, 0, rect.width() > 3 ? -1 : 0, -1);
        const QColor fill = node == m_top
                                ? theme().neutralSpan
                                : theme().time(ratioOf(shown.totals.self, m_result->tree.nodes[m_top].totals.self));
        painter.fillRect(box, fill);
        if (shown.children.empty() && chosen && std::ranges::count(shown.layers, *chosen) > 0) {
            for (const auto &[colour, inset] : {std::pair(theme().surface, 2.5), {theme().accent, 1.0}}) {
                painter.setPen(QPen(colour, 2));
                painter.drawRect(box.adjusted(inset, inset, -inset, -inset));
            }
        }
        const QRectF inner = box.adjusted(6, 0, -5, 0);
        if (inner.width() < 34 || inner.height() < fontMetrics().height())
            continue;
        const auto fitted = [&](const QString &text) {
            return fontMetrics().elidedText(text, Qt::ElideMiddle, static_cast<int>(inner.width()));
        };
        const QString name = node == 0 ? plain(m_result->costs->title()) : plain(shown.name);
        painter.setPen(textOn(fill));
        painter.drawText(inner, Qt::AlignVCenter,
                         inner.height() >= 2 * fontMetrics().height() ? fitted(name) + '\n' + fitted(figuresOf(node))
                                                                      : fitted(name + "  " + figuresOf(node)));
    }
}

void Icicle::mousePressEvent(QMouseEvent *event)
{
    if (const std::optional<std::size_t> node = nodeAt(event->position());
        node && !m_result->tree.nodes[*node].layers.empty())
        m_selection.selectLayer({m_result->costs->statistics.network, m_result->tree.nodes[*node].layers.front()});
}

void Icicle::mouseDoubleClickEvent(QMouseEvent *event)
{
    if (const std::optional<std::size_t> node = nodeAt(event->position()))
        m_top = node == m_top ? m_result->tree.nodes[m_top].parent : *node;
    update();
}

bool Icicle::event(QEvent *event)
{
    if (event->type() != QEvent::ToolTip)
        return QWidget::event(event);
    const auto *help = static_cast<QHelpEvent *>(event);
    QString text;
    if (const std::optional<std::size_t> node = nodeAt(help->pos()); node && *node != 0) {
        const Breakdown::Node &under = m_result->tree.nodes[*node];
        text = tooltip(plain(under.name),
                       {tr("%1, in %2").arg(figuresOf(*node), countText(under.layers.size(), "layer")),
                        node == m_top ? tr("Double-click to zoom out.") : tr("Double-click to zoom in.")});
    }
    QToolTip::showText(help->globalPos(), text, this);
    return true;
}

} // namespace layerline
