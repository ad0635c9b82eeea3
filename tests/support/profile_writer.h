#pragma once

// The text of Arm NN's built-in profiler and of Chrome traces. Parts have apostrophes for quotes, to spare the escapes.

#include <random>
#include <string>
#include <vector>

namespace layerline::test {

// Turns the apostrophes into quotes.
std::string withQuotes(std::string text);

std::string repeated(std::string_view text, std::size_t times);

// Overwrites one to four bytes with some of `bytes`.
void scramble(std::string &text, std::string_view bytes, std::mt19937 &random);
// The fingerprint of its trace, or why it was refused.
std::string outcomeOf(std::string_view text, std::size_t pieceBytes);

using Times = std::vector<double>; // In microseconds, one for each inference.

std::string profilerMeasurement(std::string_view label, int number, const Times &values);
std::string profilerEvent(std::string_view label, int number, const std::vector<std::string> &members);
std::string profilerWallClock(int number, const Times &starts, const Times &durations);
// A whole print: inferences of 100 µs around the workloads, which are numbered from 3.
std::string profilerDocument(const Times &starts, std::vector<std::string> workloads, std::string_view details = "");
// A whole print of two workloads of 20 µs, the first with a kernel.
std::string twoLayerProfile(const Times &starts, std::string_view first = "conv_NeonConvolution2dWorkload_Execute");

// A whole trace with each kind of event that is shown.
std::string everyChromeEvent();
std::string chromeSlice(std::string_view category, std::string_view name, int tid, int time, int duration,
                        std::string_view arguments = "");
std::string chromeList(const std::vector<std::string> &events);

} // namespace layerline::test
