#include "decoder/formats/chrome/onnx_kernels.h"

#include "decoder/formats/chrome/onnx_nodes.h"

#include <utility>

namespace layerline::chrome {
namespace {

// WebGPU names a kernel "node&operator&program".
bool isOfWebGpu(const Event &event)
{
    return event.category == "Api" && std::ranges::count(event.name, '&') >= 2;
}

} // namespace

bool OnnxKernels::isKernel(const Event &event)
{
    return event.category == "Kernel" || isOfWebGpu(event);
}

LaunchId OnnxKernels::addLaunch(StringId node, const Event &event)
{
    m_needsWholeFile |= event.argument("provider").starts_with("WebGpu");
    m_latestType = event.argument("op_name");
    std::vector<LaunchId> &launches = m_launches[node];
    if (!m_needsWholeFile)
        launches.clear();
    return launches.emplace_back(LaunchId{++m_launchCount});
}

std::optional<OnnxKernels::Kernel> OnnxKernels::add(const Event &event)
{
    Kernel kernel{.time = {*event.time, *event.time + *event.duration}, .hasOwnClock = isOfWebGpu(event)};
    for (const auto &[key, value] : event.arguments)
        kernel.attributes.add({m_builder.intern(key), value});
    if (kernel.hasOwnClock) {
        const std::size_t program = event.name.rfind('&');
        const StringId node = m_builder.intern(event.name.substr(0, event.name.rfind('&', program - 1)));
        kernel.name = m_builder.intern(event.name.substr(program + 1));
        Unjoined &own = m_unjoined[node];
        const bool isAfterOther = std::exchange(m_latestUnjoined, node) != node;
        own.bursts.push_back(own.bursts.empty() ? 0 : own.bursts.back() + (isAfterOther ? 1 : 0));
        own.kernels.push_back(std::move(kernel));
        m_needsWholeFile = true;
        return std::nullopt;
    }

    // It follows its node in the file. The first releases name only that node's operator.
    kernel.name = m_builder.intern(event.name);
    LaunchId launch = LaunchId::None;
    if (std::string_view parent = event.argument("parent_name"); parent.ends_with(nodeSuffix)) {
        parent.remove_suffix(nodeSuffix.size());
        if (const auto known = m_launches.find(m_builder.intern(parent)); known != m_launches.end())
            launch = known->second.back();
    } else if (parent.empty() && !m_latestType.empty() && event.argument("op_name") == m_latestType) {
        launch = LaunchId{m_launchCount};
    }
    if (launch == LaunchId::None)
        return kernel;
    m_kernels[launch].push_back(std::move(kernel));
    m_hasDeviceTime = true;
    return std::nullopt;
}

// Kernels and launches of one node are in the same order. Each burst of its kernels is one launch's, unless no other
// node ran between them: then they are shared out evenly.
void OnnxKernels::join()
{
    for (auto &[node, own] : m_unjoined) {
        const auto known = m_launches.find(node);
        if (known == m_launches.end())
            continue;
        const std::vector<LaunchId> &launches = known->second;
        const std::size_t bursts = own.bursts.back() + 1;
        const bool isByBurst = bursts == launches.size() ||
                               (bursts > 1 && bursts < launches.size() && own.kernels.size() % launches.size() != 0);
        for (std::size_t at = 0; at < own.kernels.size(); ++at) {
            const std::size_t launch = isByBurst ? own.bursts[at] : at * launches.size() / own.kernels.size();
            m_kernels[launches[launch]].push_back(std::move(own.kernels[at]));
        }
        own.kernels.clear();
        m_hasDeviceTime = true;
    }
}

std::vector<OnnxKernels::Kernel> OnnxKernels::take(LaunchId launch)
{
    auto entry = m_kernels.extract(launch);
    return entry ? std::move(entry.mapped()) : std::vector<Kernel>();
}

std::vector<OnnxKernels::Kernel> OnnxKernels::takeRest()
{
    std::vector<Kernel> rest;
    for (auto &[launch, kernels] : std::exchange(m_kernels, {}))
        std::ranges::move(kernels, std::back_inserter(rest));
    for (auto &[node, own] : std::exchange(m_unjoined, {}))
        std::ranges::move(own.kernels, std::back_inserter(rest));
    std::ranges::sort(rest, {},
                      [](const Kernel &kernel) { return std::tuple(kernel.time.begin, kernel.time.end, kernel.name); });
    return rest;
}

} // namespace layerline::chrome
