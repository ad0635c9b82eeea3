#pragma once

#include "decoder/formats/armnn_profiler/document.h"
#include "decoder/formats/armnn_profiler/profile.h"
#include "model/storage/string_pool.h"

namespace layerline::profiler {

// The document has one tree for all inferences, with a list of values in each measurement. This takes them apart.
// What is doubtful goes to `problems`.
Profile readProfile(const Object &document, bool isWhole, StringPool &labels, ProblemList &problems);

} // namespace layerline::profiler
