#pragma once

// The bytes of small model files, written without the schemas that the product reads them with.

#include <string>

namespace layerline::test {

// A convolution and its activation, a residual sum, a pooling and a classifier, with no shapes between them.
std::string onnxModel();
// Two calls, "first" and "second", of a function of one product. Then an If whose body reads the second's result.
std::string onnxWithFunctions();
// A function that calls itself twice.
std::string onnxWithEndlessFunction();
// Convolutions named conv0, conv1 and so on, each of the one before.
std::string onnxChain(int length);
std::string tfliteChain(int length);
// Two convolutions of one input, the first with a fused RELU, and their sum.
std::string tfliteModel();

} // namespace layerline::test
