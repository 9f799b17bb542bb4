#include "routes.hpp"

#include "memory/kinds.hpp"
#include "sample_run.hpp"

#include <fcntl.h>
#include <gst/allocators/gstdmabuf.h>
#include <linux/dma-heap.h>
#include <linux/udmabuf.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <iostream>

namespace ocl::check {
namespace {

constexpr const char* line = "oclsobel mode=overlay";

/// Gives the result of one request to a device file, or -1.
int ask(const char* path, unsigned long request, void* argument)
{
    const int device = open(path, O_RDWR | O_CLOEXEC);
    const int result = ioctl(device, request, argument);
    close(device);
    return result;
}

/// A descriptor from either of Linux's allocators, or -1 if this user may open neither.
int allocate_dma_buf(std::size_t size)
{
    const std::size_t page = getpagesize();
    size = (size + page - 1) / page * page;
    dma_heap_allocation_data heap{size, 0, O_RDWR | O_CLOEXEC, 0};
    if (ask("/dev/dma_heap/system", DMA_HEAP_IOCTL_ALLOC, &heap) == 0)
        return int(heap.fd);

    const int pages = memfd_create("frame", MFD_ALLOW_SEALING | MFD_CLOEXEC);
    udmabuf_create request{guint32(pages), UDMABUF_FLAGS_CLOEXEC, 0, size};
    const bool is_ready =
        ftruncate(pages, off_t(size)) == 0 && fcntl(pages, F_ADD_SEALS, F_SEAL_SHRINK) == 0;
    const int made = is_ready ? ask("/dev/udmabuf", UDMABUF_CREATE, &request) : -1;
    close(pages);
    return made;
}

Owned<GstMemory> dma_buf_memory(std::size_t size)
{
    const Owned<GstAllocator> allocator(gst_dmabuf_allocator_new());
    const int descriptor = allocate_dma_buf(size);
    if (descriptor < 0)
        throw std::bad_alloc();
    return Owned<GstMemory>(gst_dmabuf_allocator_alloc(allocator.get(), descriptor, size));
}

/// Prints the route of one run, by what the context counted, and gives its values.
std::vector<double> try_route(Context& context, const char* title, const Allocate& allocate)
{
    Counters& counters = context.counters();
    counters.host_copies = 0;
    std::vector<double> values = run_sample(line, 12, allocate).values;
    const bool is_copied = counters.host_copies != 0;
    std::cout << title
              << (!is_copied                       ? "read in place"
                  : context.traits().shares_memory ? "copied once by the host"
                                                   : "copied by the host, and uploaded")
              << '\n';
    return values;
}

} // namespace

bool check_routes(const std::shared_ptr<Context>& context)
{
    const Traits& traits = context->traits();
    std::cout << "Memory in caps:         ";
    for (const MemoryKind* kind : memory_kinds())
        if (kind->is_offered({nullptr, context}))
            std::cout << ' ' << kind->about.feature;
    std::cout << "\nThe elements' own pools: "
              << (traits.shares_memory ? "stored once, and never transferred"
                  : traits.pins_memory ? "uploaded from and downloaded to pinned memory"
                                       : "uploaded from and downloaded to ordinary memory")
              << '\n';
    const std::vector<double> expected = try_route(*context, "Other system memory:     ", {});

    if (const int trial = allocate_dma_buf(1); trial < 0 || close(trial) != 0) {
        std::cout << "dma-bufs:                not tried, since neither /dev/dma_heap/system nor "
                     "/dev/udmabuf can be opened\n";
        return true;
    }
    const bool agrees =
        try_route(*context, "dma-bufs:                ", dma_buf_memory) == expected;
    if (!agrees)
        std::cout << "FAIL: dma-bufs give other pixels than system memory.\n";
    return agrees;
}

} // namespace ocl::check
