// Khronos's and Arm's imports of a dma-buf, imitated by a mapping that PoCL uses in place.
#include "driver_layer.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <span>

namespace test {
namespace {

cl_mem refuse(cl_int reason, cl_int* status)
{
    if (status)
        *status = reason;
    return nullptr;
}

cl_mem import(cl_context context, int descriptor, std::size_t size, bool is_arm, cl_int* status)
{
    const ImportFault fault = imitation.import_fault;
    const int sharing = fault == ImportFault::blank ? MAP_PRIVATE | MAP_ANONYMOUS : MAP_SHARED;
    if (fault == ImportFault::refused || off_t(size) > lseek(descriptor, 0, SEEK_END))
        return refuse(CL_INVALID_VALUE, status);
    void* bytes = mmap(nullptr, size, PROT_READ | PROT_WRITE, sharing, descriptor, 0);
    if (bytes == MAP_FAILED)
        return refuse(CL_INVALID_OPERATION, status);

    const cl_mem_flags flags =
        fault == ImportFault::stale ? CL_MEM_COPY_HOST_PTR : CL_MEM_USE_HOST_PTR;
    cl_mem buffer = driver.clCreateBuffer(context, flags, size, bytes, status);
    BufferRecord& record = add_record(buffer);
    record.is_for_kernels_only = is_arm;
    record.needs_acquiring = !is_arm;
    ++imitation.imports;
    record.import = {bytes, [=, closes = !is_arm && imitation.closes_descriptors](void* mapping) {
                         munmap(mapping, size);
                         demand(!closes || close(descriptor) == 0,
                                "an imported descriptor belongs to the driver");
                         --imitation.imports;
                     }};
    return buffer;
}

cl_mem import_by_arm(cl_context context, cl_mem_flags /*flags*/,
                     const cl_import_properties_arm* properties, void* memory, size_t size,
                     cl_int* status)
{
    if (!properties || properties[0] != CL_IMPORT_TYPE_ARM ||
        properties[1] != CL_IMPORT_TYPE_DMA_BUF_ARM || properties[2] != 0)
        return refuse(CL_INVALID_PROPERTY, status);
    return import(context, *static_cast<int*>(memory), size, true, status);
}

cl_mem import_by_khronos(cl_context context, const cl_mem_properties* properties,
                         cl_mem_flags /*flags*/, size_t size, void* host, cl_int* status)
{
    if (!imitates("intel") || host || !properties ||
        properties[0] != CL_EXTERNAL_MEMORY_HANDLE_DMA_BUF_KHR)
        return refuse(CL_INVALID_PROPERTY, status);
    return import(context, int(properties[1]), size, false, status);
}

/// Acquires or releases. It queues nothing, so a caller cannot count on it for order or an event.
template <int change>
cl_int hand_over(cl_command_queue /*queue*/, cl_uint count, const cl_mem* buffers,
                 cl_uint /*wait_count*/, const cl_event* /*waits*/, cl_event* /*event*/)
{
    for (cl_mem buffer : std::span(buffers, count)) {
        BufferRecord* record = find_record(buffer);
        if (!record || !record->needs_acquiring)
            return CL_INVALID_MEM_OBJECT;
        const std::scoped_lock lock(record->mutex);
        record->acquisitions += change;
        demand(record->acquisitions >= 0, "only what was acquired can be released");
    }
    return CL_SUCCESS;
}

void* find_extension(cl_platform_id platform, const char* text)
{
    const std::string_view name = text;
    if (imitates("mali") && name == "clImportMemoryARM")
        return reinterpret_cast<void*>(import_by_arm);
    if (imitates("intel") && name == "clEnqueueAcquireExternalMemObjectsKHR")
        return reinterpret_cast<void*>(hand_over<1>);
    if (imitates("intel") && name == "clEnqueueReleaseExternalMemObjectsKHR")
        return reinterpret_cast<void*>(hand_over<-1>);
    return driver.clGetExtensionFunctionAddressForPlatform(platform, text);
}

} // namespace

void hook_imports()
{
    layer.clCreateBufferWithProperties = import_by_khronos;
    layer.clGetExtensionFunctionAddressForPlatform = find_extension;
}

} // namespace test
