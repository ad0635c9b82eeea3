#include "support/simulation.h"

#include "decoder/armnn/layer_facts.h"

#include <cmath>
#include <numeric>

namespace layerline::test {

Simulation Simulation::chain(std::vector<Nanoseconds> times)
{
    Simulation simulation;
    for (std::size_t at = 0; at < times.size(); ++at) {
        simulation.add("layer" + std::to_string(at), times[at],
                       at == 0 ? std::vector<LayerId>() : std::vector{toId<LayerId>(at - 1)});
    }
    return simulation;
}

Simulation Simulation::convolutional()
{
    std::vector<Nanoseconds> times{300'000, 300'000, 300'000, 245'000, 120'000, 120'000, 120'000, 60'000};
    times.resize(20, 12'000);
    return chain(times);
}

Simulation Simulation::rerun(std::uint32_t withSeed) const
{
    Simulation run = *this;
    std::tie(run.seed, run.inferenceCount, run.sharedNoise, run.noise, run.stallChance) =
        std::tuple(withSeed, 30, 0.17, 0.05, 0.058);
    std::mt19937 random(~withSeed);
    std::normal_distribution<double> normal;
    const double speed = 0.17 * normal(random);
    const Nanoseconds whole = std::reduce(times.begin(), times.end());
    for (Nanoseconds &time : run.times)
        time = scaledTime(time, std::exp(speed + (time >= whole / 25 ? 0.03 : 0.114) * normal(random)));
    return run;
}

LayerId Simulation::add(std::string name, Nanoseconds time, std::vector<LayerId> inputs, std::string backend)
{
    layers.push_back({.name = std::move(name), .backend = std::move(backend), .inputs = std::move(inputs)});
    times.push_back(time);
    return toId<LayerId>(layers.size() - 1);
}

NetworkId Simulation::addTo(TraceBuilder &builder) const
{
    const ProcessId process = builder.addProcess({.name = "simulation"});
    const TrackId track = builder.addTrack({.process = process, .thread = Tid{100U + raw(process)}});
    const NetworkId network = builder.addNetwork({.process = process}, capabilities);
    const SiteId inferenceSite =
        builder.addSite({.name = builder.intern("Inference"), .role = SiteRole::Inference, .network = network});
    std::vector<SiteId> sites;
    for (Layer layer : layers) {
        if (!capabilities.hasEdges)
            layer.inputs.clear();
        if (layer.sourceName.empty())
            armnn::setName(layer, std::string(layer.name));
        if (layer.backend)
            armnn::setBackend(layer, std::string(*layer.backend));
        sites.push_back(builder.addSite(
            {.role = SiteRole::Execution, .network = network, .layer = builder.addLayer(network, std::move(layer))}));
    }

    std::mt19937 random(seed);
    std::normal_distribution<double> normal;
    std::uniform_real_distribution<double> uniform;
    std::vector<TimeRange> executions(layers.size());
    Nanoseconds now = 0;
    for (std::size_t inference = 0; inference < inferenceCount; ++inference) {
        const Nanoseconds begin = now;
        const double speed = std::exp(sharedNoise * normal(random));
        for (std::size_t layer = 0; layer < layers.size(); ++layer) {
            double scale = speed * std::exp(noise * normal(random)) * (factor ? factor(inference, layer) : 1);
            if (uniform(random) < stallChance)
                scale *= 1 + 20 * uniform(random);
            executions[layer] = {now + gap, now + gap + std::llround(static_cast<double>(times[layer]) * scale)};
            now = executions[layer].end;
        }
        const SpanId span = builder.addSpan({{begin, now}, inferenceSite, track});
        for (std::size_t layer = 0; layer < layers.size(); ++layer)
            builder.addSpan({executions[layer], sites[layer], track});
        builder.closeInference(network, span, now - begin, builder.intern(shapes ? shapes(inference) : ""));
    }
    return network;
}

TracePtr Simulation::run() const
{
    TraceBuilder builder;
    builder.setFormat("simulation");
    addTo(builder);
    return builder.finish();
}

} // namespace layerline::test
