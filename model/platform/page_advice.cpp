#include "model/platform/page_advice.h"

#include "model/platform/memory.h"

#include <sys/mman.h>

namespace layerline {

void preferHugePages(void *start, std::size_t bytes)
{
    if (std::align(hugePageBytes, hugePageBytes, start, bytes))
        ::madvise(start, bytes / hugePageBytes * hugePageBytes, MADV_HUGEPAGE);
}

} // namespace layerline
