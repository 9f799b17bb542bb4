// The mock's libgstcuda-1.0.so.0, as its own elements use it. See mock.hpp.
#pragma once

#include "base/handles.hpp"
#include "mock.hpp"

#include <gst/video/video.h>

#include <vector>

namespace test::cuda {

using ocl::Owned;

constexpr const char* context_type = "gst.cuda.context";
constexpr int map_on_device = GST_MAP_FLAG_LAST << 1;

struct Stream : GstMiniObject {
    GstObject* context;
};

struct Memory : GstMemory {
    GstObject* context;
    Stream* stream;
    int descriptor; // Of the device's bytes.
    bool is_exportable;
    guint8* device;
    std::vector<guint8> host;
    std::atomic<bool> needs_upload, needs_download, needs_sync;
};

struct Pool : GstBufferPool {
    GstObject* context;
    Stream* stream;
    bool is_exportable;
    GstVideoInfo layout;
};

GType pool_type();

} // namespace test::cuda

extern "C" {
GstObject* gst_cuda_context_new(guint device);
GstContext* gst_context_new_cuda_context(GstObject* context);
test::cuda::Stream* gst_cuda_stream_new(GstObject* context);
void gst_cuda_memory_sync(test::cuda::Memory* memory);
GstBufferPool* gst_cuda_buffer_pool_new(GstObject* context);
test::cuda::Stream* gst_buffer_pool_config_get_cuda_stream(GstStructure* config);
void gst_buffer_pool_config_set_cuda_stream(GstStructure* config, test::cuda::Stream* stream);
}
