// An ordinary Arm NN application with profiling on: the real sender that tests record and listen to.

#include "networks.h"

#include <armnn/IRuntime.hpp>

#include <chrono>
#include <fstream>
#include <iostream>
#include <map>
#include <thread>

namespace {

constexpr const char *usage = R"(layerline-device [OPTION VALUE]...
  --output FILE      write the stream to FILE; without it, send it to the profiler's socket
  --incoming FILE    also write the incoming capture file
  --network NAME     small (the default) or example
  --kernel N         of one convolution in the example (3)
  --inferences N     on each thread (20)
  --threads N        each with a network of its own (1)
  --pause-ms N       between inferences (5): Arm NN runs out of buffers without a pause
  --timeline on|off  (on)
  --waits FILE       write how long each inference waited for a CPU, by the kernel's count
Exits with 75 when Arm NN has run out of buffers, which is worth another try.
)";

using Options = std::map<std::string, std::string>;

void pause(const Options &options)
{
    std::this_thread::sleep_for(std::chrono::milliseconds(std::stoi(options.at("--pause-ms"))));
}

armnn::NetworkId load(armnn::IRuntime &runtime, const Options &options)
{
    const armnn::INetworkPtr network = options.at("--network") == "example"
                                           ? layerline::device::exampleNetwork(std::stoi(options.at("--kernel")))
                                           : layerline::device::smallNetwork();
    armnn::NetworkId id = 0;
    std::string error;
    if (runtime.LoadNetwork(id, armnn::Optimize(*network, {"CpuRef"}, runtime.GetDeviceSpec()), error) !=
        armnn::Status::Success)
        throw std::runtime_error(error);
    return id;
}

std::int64_t waitedSoFar()
{
    std::int64_t ran = 0;
    std::int64_t waited = 0;
    std::ifstream("/proc/thread-self/schedstat") >> ran >> waited;
    return waited;
}

void infer(armnn::IRuntime &runtime, armnn::NetworkId network, const Options &options)
{
#if HAS_WEIGHT_LAYERS
    armnn::TensorInfo inputInfo = runtime.GetInputTensorInfo(network, 0);
    inputInfo.SetConstant();
#else
    const armnn::TensorInfo inputInfo = runtime.GetInputTensorInfo(network, 0);
#endif

    const armnn::TensorInfo outputInfo = runtime.GetOutputTensorInfo(network, 0);
    const std::vector<float> input(inputInfo.GetNumElements(), 0.5F);
    std::vector<float> output(outputInfo.GetNumElements());
    std::ofstream waits(options.at("--waits"));
    for (int left = std::stoi(options.at("--inferences")); left > 0; --left) {
        pause(options);
        const std::int64_t before = waits ? waitedSoFar() : 0;
        // Arm NN catches its own errors inside an inference, running out of buffers among them.
        if (runtime.EnqueueWorkload(network, {{0, armnn::ConstTensor(inputInfo, input)}},
                                    {{0, armnn::Tensor(outputInfo, output.data())}}) != armnn::Status::Success)
            throw std::runtime_error("An inference failed: No free buffers left?");
        if (waits)
            waits << waitedSoFar() - before << '\n';
    }
}

template <typename Work>
void orExit(Work work)
{
    constexpr int tryAgain = 75;
    try {
        work();
    } catch (const std::exception &error) {
        std::cerr << "layerline-device: " << error.what() << '\n';
        std::_Exit(std::string_view(error.what()).find("No free buffers") != std::string_view::npos ? tryAgain : 1);
    }
}

void run(const Options &options)
{
    armnn::IRuntime::CreationOptions creation;
    auto &profiling = creation.m_ProfilingOptions;
    profiling.m_EnableProfiling = true;
    profiling.m_TimelineEnabled = options.at("--timeline") == "on";
    profiling.m_OutgoingCaptureFile = options.at("--output");
    profiling.m_IncomingCaptureFile = options.at("--incoming");
    profiling.m_FileOnly = !profiling.m_OutgoingCaptureFile.empty();
    const armnn::IRuntimePtr runtime = armnn::IRuntime::Create(creation);

    // Time for a profiler's activation to arrive before the network is loaded, and for the last packets to leave.
    const auto settle = [] { std::this_thread::sleep_for(std::chrono::milliseconds(200)); };
    settle();
    std::vector<armnn::NetworkId> networks;
    for (int left = std::stoi(options.at("--threads")); left > 0; --left) {
        networks.push_back(load(*runtime, options));
        pause(options);
    }
    std::vector<std::jthread> threads;
    threads.reserve(networks.size());
    for (const armnn::NetworkId network : networks)
        threads.emplace_back([&, network] { orExit([&] { infer(*runtime, network, options); }); });
    threads.clear();
    for (const armnn::NetworkId network : networks)
        runtime->UnloadNetwork(network);
    settle();
}

} // namespace

int main(int argc, char **argv)
{
    Options options{{"--output", ""},       {"--incoming", ""}, {"--network", "small"},
                    {"--inferences", "20"}, {"--threads", "1"}, {"--pause-ms", "5"},
                    {"--timeline", "on"},   {"--kernel", "3"},  {"--waits", ""}};
    for (int index = 1; index < argc; index += 2) {
        if (index + 1 == argc || !options.contains(argv[index])) {
            std::cerr << usage;
            return 2;
        }
        options[argv[index]] = argv[index + 1];
    }
    orExit([&] { run(options); });
}
