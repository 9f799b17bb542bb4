// GStreamer's CUDA library and NVIDIA's driver. They are loaded at run time, so the build needs
// neither, and one binary serves GStreamer 1.22, whose library cannot export memory. Thread-safe.
#pragma once

#include "base/handles.hpp"
#include "device/context.hpp"

#include <optional>

namespace ocl::cuda {

constexpr const char* context_type = "gst.cuda.context";
constexpr const char* memory_type = "gst.cuda.memory";
constexpr int map_on_device = GST_MAP_FLAG_LAST << 1; // GST_MAP_CUDA
constexpr int exportable_allocation = 2;              // GST_CUDA_MEMORY_ALLOC_MMAP

/// The public starts of GstCudaMemory and GstCudaStream. A GstCudaContext is just a GstObject here.
struct Memory : GstMemory {
    GstObject* context;
};
struct Stream : GstMiniObject {
    GstObject* context;
};

/// CUmemLocation, CUmemAllocationProp and CUmemAccessDesc, for memory that can be exported.
struct Location {
    int type = 1; // CU_MEM_LOCATION_TYPE_DEVICE
    int id;
};
struct AllocationProperties {
    int type = 1;        // CU_MEM_ALLOCATION_TYPE_PINNED
    int handle_type = 1; // CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR
    Location location;
    void* for_windows = nullptr;
    std::uint64_t flags = 0;
};
struct MemoryAccess {
    Location location;
    int flags = 3; // CU_MEM_ACCESS_FLAGS_PROT_READWRITE
};

/// Each has the name of its symbol, and returns 0 for success.
struct Driver {
    int (*cuInit)(unsigned flags);
    int (*cuDeviceGetCount)(int* count);
    int (*cuDeviceGetUuid)(void* uuid, int device);
    int (*cuDeviceGetAttribute)(int* value, int attribute, int device);
    int (*cuMemcpyDtoDAsync_v2)(void* target, const void* source, std::size_t size, void* stream);
    int (*cuStreamSynchronize)(void* stream);
    int (*cuCtxSynchronize)();
    int (*cuCtxPushCurrent_v2)(void* context);
    int (*cuCtxPopCurrent_v2)(void** popped);
    int (*cuDevicePrimaryCtxRetain)(void** context, int device);
    int (*cuDevicePrimaryCtxRelease_v2)(int device);
    int (*cuMemGetAllocationGranularity)(std::size_t* bytes, const AllocationProperties*,
                                         int option);
    int (*cuMemCreate)(std::uint64_t* handle, std::size_t size, const AllocationProperties*,
                       std::uint64_t flags);
    int (*cuMemRelease)(std::uint64_t handle);
    int (*cuMemExportToShareableHandle)(int* descriptor, std::uint64_t handle, int type,
                                        std::uint64_t flags);
    int (*cuMemAddressReserve)(void** address, std::size_t size, std::size_t alignment,
                               void* wanted, std::uint64_t flags);
    int (*cuMemAddressFree)(void* address, std::size_t size);
    int (*cuMemMap)(void* address, std::size_t size, std::size_t offset, std::uint64_t handle,
                    std::uint64_t flags);
    int (*cuMemUnmap)(void* address, std::size_t size);
    int (*cuMemSetAccess)(void* address, std::size_t size, const MemoryAccess*, std::size_t count);
};

/// The driver, and GStreamer's functions under their own names.
struct Library : Driver {
    gboolean (*gst_cuda_load_library)();
    GstObject* (*gst_cuda_context_new)(guint device);
    gboolean (*gst_cuda_context_push)(GstObject* context);
    gboolean (*gst_cuda_context_pop)(void** popped);
    GstContext* (*gst_context_new_cuda_context)(GstObject* context);
    Stream* (*gst_cuda_stream_new)(GstObject* context);
    void* (*gst_cuda_stream_get_handle)(Stream* stream);
    Stream* (*gst_cuda_memory_get_stream)(GstMemory* memory);
    void (*gst_cuda_memory_sync)(GstMemory* memory);
    gboolean (*gst_cuda_memory_export)(GstMemory* memory, int* descriptor);
    GstBufferPool* (*gst_cuda_buffer_pool_new)(GstObject* context);
    Stream* (*gst_buffer_pool_config_get_cuda_stream)(GstStructure* config);
    void (*gst_buffer_pool_config_set_cuda_stream)(GstStructure* config, Stream* stream);
    void (*gst_buffer_pool_config_set_cuda_alloc_method)(GstStructure* config, int method);
};

/// Only for use once device_of() has found a device.
const Library& library();

struct Device {
    guint index;
    bool is_only_one;
};

/// The CUDA device that is this OpenCL device, if the two can share memory. The libraries are
/// loaded only for a device that could.
std::optional<Device> device_of(const Context& context);

/// The same for those who need only the driver, which is for use once this has found a device.
std::optional<Device> driver_device_of(const Context& context);
const Driver& driver();

/// The index of a GstCudaContext's device.
guint device_index(GstObject* context);

/// The GstCudaContext of the elements on that side, or null if there are none.
Owned<GstObject> context_beside(GstElement* element, GstPadDirection direction);

/// A GstCudaContext on that device: from the neighbours, those on the given side first, or from the
/// application, or else a new one, which the pipeline is told of. Null if none can be made.
Owned<GstObject> find_context(GstElement* element, GstPadDirection first, guint device);

} // namespace ocl::cuda
