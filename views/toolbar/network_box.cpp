#include "views/toolbar/network_box.h"

#include "views/kit/strings.h"

namespace layerline {

NetworkBox::NetworkBox(Session &session) : m_session(session)
{
    setAccessibleName(tr("Network"));
    setSizeAdjustPolicy(AdjustToContents);
    setMaximumWidth(360);
    connect(this, &QComboBox::activated, this, [this](int index) { m_session.selectNetwork(toId<NetworkId>(index)); });
    for (const auto signal : {&Session::traceChanged, &Session::selectionChanged})
        connect(&session, signal, this, &NetworkBox::refresh);
}

void NetworkBox::refresh()
{
    const Trace &trace = m_session.trace();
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
    setCurrentIndex(m_session.selection().network ? static_cast<int>(*m_session.selection().network) : -1);
}

} // namespace layerline
