#include "support/onnx_profile_writer.h"

#include "support/profile_writer.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace layerline::test {
namespace {

class OnnxEventWriter
{
public:
    explicit OnnxEventWriter(OnnxLayout layout) : m_layout(layout) {}

    std::vector<std::string> write(const std::vector<OnnxRun> &runs)
    {
        m_events.push_back(chromeSlice("Session", "session_initialization", 1, 0, 900));
        for (const OnnxRun &run : runs) {
            const int begin = m_now += 50;
            const std::size_t first = m_events.size();
            writeSteps(run);
            m_now = std::max(m_now, m_gpuFreeAt) + 1;
            insert(first, {chromeSlice("Session", "model_run", 1, begin, m_now - begin)});
        }
        m_events.insert(m_events.end(), m_last.begin(), m_last.end());
        return m_events;
    }

private:
    void writeSteps(const std::vector<OnnxStep> &steps)
    {
        for (const OnnxStep &step : steps) {
            const int begin = ++m_now;
            const std::size_t first = m_events.size();
            for (int pass = 0; pass < step.passes; ++pass)
                writeSteps(step.body);
            m_now = std::max(m_now, step.type == "MemcpyToHost" ? m_gpuFreeAt : 0) + step.duration;
            std::vector events{chromeSlice(
                "Node", step.name + "_kernel_time", 1, begin, m_now - begin,
                fmt::format("'op_name':'{}','provider':'{}ExecutionProvider','node_index':'0',"
                            "'input_type_shape':[{{'float':[{}]}}],'output_type_shape':[{{'float':[{}]}}]",
                            step.type, step.provider, fmt::join(step.input, ","), fmt::join(step.output, ",")))};
            for (const int duration : step.kernels) {
                const int start = std::max(m_gpuFreeAt, begin);
                m_gpuFreeAt = start + duration;
                if (m_layout.hasKernels && step.provider == "WebGpu") {
                    m_last.push_back(chromeSlice("Api", fmt::format("{}&{}&program", step.name, step.type), -1,
                                                 start - 1000, duration, "'cache_key':'k'"));
                } else if (m_layout.hasKernels) {
                    events.push_back(chromeSlice("Kernel", "program", -1, start, duration,
                                                 fmt::format("'parent_name':'{}_kernel_time'", step.name)));
                }
            }
            insert(first, events);
        }
    }

    void insert(std::size_t firstInside, const std::vector<std::string> &events)
    {
        m_events.insert(m_layout.isByStart ? m_events.begin() + static_cast<std::ptrdiff_t>(firstInside)
                                           : m_events.end(),
                        events.begin(), events.end());
    }

    OnnxLayout m_layout;
    std::vector<std::string> m_events;
    std::vector<std::string> m_last;
    int m_now = 1000;
    int m_gpuFreeAt = 0;
};

} // namespace

std::vector<std::string> onnxEvents(const std::vector<OnnxRun> &runs, OnnxLayout layout)
{
    return OnnxEventWriter(layout).write(runs);
}

} // namespace layerline::test
