#include "app/window/requested_view.h"

#include "decoder/loader.h"

#include <fmt/format.h>

namespace layerline {

void showRequestedView(Shell &shell, const WindowOptions &options)
{
    Session &session = shell.session();
    const Trace &trace = session.document.trace();
    std::optional<LayerRef> layer;
    if (const std::optional<std::string> &name = options.selectLayer) {
        for (const NetworkId id : trace.networkIds() | std::views::reverse) {
            const std::vector<Layer> &layers = trace[id].graph->layers;
            if (const auto found = std::ranges::find(layers, *name, &Layer::name); found != layers.end())
                layer = LayerRef{id, toId<LayerId>(found - layers.begin())};
        }
        if (layer)
            session.selection.selectNetwork(layer->network);
        else
            shell.fail(aboutFile(*options.file,
                                 {fmt::format("No layer is named \"{}\". `layerline summary` lists them.", *name)}));
    }
    if (const std::optional<std::uint32_t> number = options.selectInference) {
        const std::size_t count = session.selection.network() ? session.selection.network()->inferences.size() : 0;
        if (*number < count)
            session.selection.selectInference(InferenceId{*number});
        else
            shell.fail(aboutFile(
                *options.file,
                {fmt::format("There is no inference {}. Choose one of {}, counting from 0.", *number, count)}));
    }
    if (layer)
        session.selection.selectLayer(*layer);
    if (Panel *panel =
            options.panel ? shell.widget().findChild<Panel *>(QString::fromStdString(*options.panel)) : nullptr)
        shell.bringForward(panel);
    else if (options.panel)
        shell.fail(
            {fmt::format("There is no panel \"{}\". Name one as its title reads, such as Events.", *options.panel)});
}

} // namespace layerline
