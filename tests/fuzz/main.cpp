#include "targets.h"

// libFuzzer owns the command line, so the target is named in the environment.
// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t *data, std::size_t size)
{
    static const char *const name = std::getenv("LAYERLINE_FUZZ_TARGET");
    static const layerline::test::FuzzTarget target = layerline::test::fuzzTargets().at(name ? name : "armnn");
    target({data, size});
    return 0;
}
