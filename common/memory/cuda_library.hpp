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

/// Each has the name of its symbol. The driver's functions return 0 for success.
struct Library {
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

    int (*cuInit)(unsigned flags);
    int (*cuDeviceGetCount)(int* count);
    int (*cuDeviceGetUuid)(void* uuid, int device);
    int (*cuDeviceGetAttribute)(int* value, int attribute, int device);
    int (*cuMemcpyDtoDAsync_v2)(void* target, const void* source, std::size_t size, void* stream);
    int (*cuStreamSynchronize)(void* stream);
    int (*cuCtxSynchronize)();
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

/// The index of a GstCudaContext's device.
guint device_index(GstObject* context);

/// The GstCudaContext of the elements on that side, or null if there are none.
Owned<GstObject> context_beside(GstElement* element, GstPadDirection direction);

/// A GstCudaContext on that device: from the neighbours, those on the given side first, or from the
/// application, or else a new one, which the pipeline is told of. Null if none can be made.
Owned<GstObject> find_context(GstElement* element, GstPadDirection first, guint device);

} // namespace ocl::cuda
