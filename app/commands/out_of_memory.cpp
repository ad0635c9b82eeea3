#include "app/commands/out_of_memory.h"

#include "app/commands/console.h"

#include <cstdlib>
#include <cxxabi.h>

namespace layerline {

namespace {

// Loading stops in time to avoid this. Nothing is unwound, and no file needs it: an export has no name until it is
// whole, and a recording can be read up to its last block.
[[noreturn]] void exitOutOfMemory()
{
    std::fputs("layerline: Memory ran out. Close other programs, or use a shorter capture.\n", stderr);
    std::_Exit(raw(ExitCode::Refused));
}

} // namespace

void exitWhenOutOfMemory()
{
    std::set_new_handler(exitOutOfMemory);
    // What allocates with malloc, as Qt's containers do, throws instead.
    static const std::terminate_handler usual = std::set_terminate([] {
        const std::type_info *thrown = abi::__cxa_current_exception_type();
        thrown && *thrown == typeid(std::bad_alloc) ? exitOutOfMemory() : usual();
    });
}

} // namespace layerline
