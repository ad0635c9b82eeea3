#include "support/stream_generator.h"

#include <fmt/format.h>

#include <fstream>
#include <random>

namespace layerline::test {
namespace {

class Application
{
public:
    explicit Application(const StreamRecipe &recipe)
        : m_writer(recipe.options), m_random(recipe.seed), m_inferencesLeft(recipe.inferences)
    {
        m_writer.begin({{.uid = 4, .name = "Inferences run", .units = "inferences"}});
        for (std::uint32_t index = 0; index < recipe.networks; ++index) {
            m_networks.push_back(m_writer.loadNetwork(branchingLayers(recipe.layers, recipe.seed + index), bootTime));
            results.push_back({.layerTotals = std::vector<Nanoseconds>(recipe.layers)});
        }
        // A few layers take most of the time.
        for (std::size_t layer = 0; layer < recipe.layers; ++layer)
            m_usualTimes.push_back((2000 + random(8000)) << random(8));
        for (std::size_t index = 0; index < recipe.threads; ++index)
            m_threads.push_back({recipe.options.pid + 1 + index, index % recipe.networks, bootTime + random(100'000)});
    }

    void run(const std::function<void(Bytes)> &take)
    {
        Nanoseconds now = bootTime;
        while (!m_threads.empty()) {
            const auto thread = std::ranges::min_element(m_threads, {}, &Thread::time);
            now = thread->time;
            m_writer.switchThread(thread->id);
            if (!thread->inference && m_inferencesLeft == 0)
                m_threads.erase(thread);
            else
                step(*thread);
            if (m_writer.bytesSent() > recognitionBytes)
                take(m_writer.takeWithoutCommitting());
        }
        for (const WrittenNetwork &network : m_networks)
            m_writer.event(network.guid, "end_of_life", now);
        take(m_writer.take());
    }

    std::vector<GeneratedNetwork> results;

private:
    static constexpr Nanoseconds bootTime = 86'400'000'000'000;

    struct Thread {
        std::uint64_t id = 0;
        std::size_t network = 0;
        Nanoseconds time = 0;
        std::optional<Guid> inference;
        Nanoseconds inferenceStart = 0;
        std::vector<Guid> workloads;
        std::size_t layer = 0;
        std::optional<Guid> execution;
    };

    Nanoseconds random(Nanoseconds below) { return static_cast<Nanoseconds>(m_random()) % below; }

    // Sends the thread's next event, and moves its clock to the one after.
    void step(Thread &thread)
    {
        GeneratedNetwork &result = results[thread.network];
        if (!thread.inference) {
            --m_inferencesLeft;
            thread.workloads = m_writer.workloadsForInference(m_networks[thread.network]);
            thread.inference = m_writer.beginInference(m_networks[thread.network], thread.time);
            thread.inferenceStart = thread.time;
            thread.layer = 0;
            thread.time += 500 + random(500);
        } else if (thread.execution) {
            m_writer.event(*std::exchange(thread.execution, std::nullopt), "end_of_life", thread.time);
            ++thread.layer;
            thread.time += 300 + random(400);
        } else if (thread.layer < thread.workloads.size()) {
            thread.execution = m_writer.beginExecution(*thread.inference, thread.workloads[thread.layer], thread.time);
            const Nanoseconds usual = m_usualTimes[thread.layer];
            const Nanoseconds duration = usual + random(usual / 8) + (random(2000) == 0 ? random(20 * usual) : 0);
            result.layerTotals[thread.layer] += duration;
            thread.time += duration;
        } else {
            m_writer.event(*std::exchange(thread.inference, std::nullopt), "end_of_life", thread.time);
            m_writer.commit();
            ++result.inferences;
            result.latencyTotal += thread.time - thread.inferenceStart;
            thread.time += 1'000'000 + random(1'000'000);
        }
    }

    StreamWriter m_writer;
    std::minstd_rand m_random;
    std::size_t m_inferencesLeft;
    std::vector<WrittenNetwork> m_networks;
    std::vector<Nanoseconds> m_usualTimes;
    std::vector<Thread> m_threads;
};

} // namespace

std::vector<LayerSpec> branchingLayers(std::size_t count, std::uint32_t seed)
{
    constexpr std::size_t largestBlock = 10;
    std::minstd_rand random(seed);
    std::vector<LayerSpec> layers{{"input", {}}};
    std::vector<std::size_t> blockInputs;
    const auto add = [&](std::string_view name, std::vector<std::size_t> inputs) {
        layers.push_back({fmt::format("stage{}/block{}/{}", blockInputs.size() / 8, blockInputs.size(), name),
                          std::move(inputs), random() % 8 == 0 ? "CpuRef" : "CpuAcc"});
        return layers.size() - 1;
    };
    while (layers.size() + largestBlock < count) {
        const std::size_t input = blockInputs.emplace_back(layers.size() - 1);
        std::vector<std::size_t> ends{random() % 4 == 0 ? blockInputs[random() % blockInputs.size()] : input};
        for (std::size_t branch = 1 + random() % 4; branch > 0; --branch)
            ends.push_back(add(fmt::format("relu{}", branch), {add(fmt::format("conv{}", branch), {input})}));
        add("join", ends);
    }
    while (layers.size() < count)
        layers.push_back(
            {layers.size() + 1 < count ? fmt::format("head/fc{}", layers.size()) : "output", {layers.size() - 1}});
    return layers;
}

std::vector<GeneratedNetwork> generateStream(const StreamRecipe &recipe, const std::function<void(Bytes)> &take)
{
    Application application(recipe);
    application.run(take);
    return application.results;
}

Buffer generateStream(const StreamRecipe &recipe)
{
    Buffer stream;
    generateStream(recipe, [&](Bytes bytes) { stream.insert(stream.end(), bytes.begin(), bytes.end()); });
    return stream;
}

std::vector<GeneratedNetwork> generateStream(const StreamRecipe &recipe, const std::filesystem::path &file)
{
    std::ofstream out;
    out.exceptions(std::ios::failbit | std::ios::badbit);
    out.open(file, std::ios::binary);
    return generateStream(recipe, [&](Bytes bytes) { out << asText(bytes); });
}

} // namespace layerline::test
