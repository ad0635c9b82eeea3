#include "views/toolbar/network_box.h"

#include "views/kit/strings.h"

namespace layerline {

NetworkBox::NetworkBox(const Uses &state) : Uses(state)
{
    setAccessibleName(tr("Network"));
    setSizeAdjustPolicy(AdjustToContents);
    setMaximumWidth(360);
    connect(this, &QComboBox::activated, this,
            [this](int index) { m_selection.selectNetwork(toId<NetworkId>(index)); });
    connect(&m_document, &OpenDocument::changed, this, &NetworkBox::refresh);
    connect(&m_selection, &SelectionState::changed, this, &NetworkBox::refresh);
}

void NetworkBox::refresh()
{
    const Trace &trace = m_document.trace();
    while (count() > static_cast<int>(trace.networks.size()))
        removeItem(count() - 1);
    for (const NetworkId id : trace.networkIds()) {
        const Network &network = trace[id];
        QString text = plain(trace.title(id));
        if (network.graph->hasLayers)
            text += " · " + countText(network.graph->layers.size(), "layer");
        if (trace.processes.size() > 1 && network.graph->hasLayers)
            text += " · " + plain(trace.title(network.info.process));
        if (const auto index = static_cast<int>(id); index == count())
            addItem(text);
        else if (itemText(index) != text)
            setItemText(index, text);
    }
    setEnabled(!trace.networks.empty());
    setCurrentIndex(m_selection->network ? static_cast<int>(*m_selection->network) : -1);
}

} // namespace layerline
