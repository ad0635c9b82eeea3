#pragma once

// ONNX Runtime's profile, from a description of what ran. Times are in microseconds.

#include <string>
#include <vector>

namespace layerline::test {

struct OnnxStep {
    std::string name;
    std::string type = "MatMul";
    int duration = 0; // On the CPU, without its body.
    std::string provider = "CPU";
    std::vector<int> input{1, 64};
    std::vector<int> output{1, 64};
    std::vector<int> kernels; // Their durations on the GPU.
    std::vector<OnnxStep> body;
    int passes = 1;
};
using OnnxRun = std::vector<OnnxStep>;

struct OnnxLayout {
    bool isByStart = false; // Otherwise by end, as older releases write it.
    bool hasKernels = true;
};

// One event an element. A MemcpyToHost and the end of a run wait for the GPU.
std::vector<std::string> onnxEvents(const std::vector<OnnxRun> &runs, OnnxLayout layout = {});

} // namespace layerline::test
