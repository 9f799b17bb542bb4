#include "library.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <cstring>
#include <mutex>

extern "C" int cuCtxSynchronize();

namespace test::cuda {
namespace {

constexpr int pitch_alignment = 256;
constexpr gsize granularity = 4096;

struct Context : GstObject {
    guint device;
};

GType context_object_type()
{
    const auto class_init = [](gpointer type, gpointer) {
        G_OBJECT_CLASS(type)->get_property = [](GObject* self, guint, GValue* value, GParamSpec*) {
            g_value_set_uint(value, reinterpret_cast<Context*>(self)->device);
        };
        g_object_class_install_property(
            G_OBJECT_CLASS(type), 1,
            g_param_spec_uint("cuda-device-id", nullptr, nullptr, 0, 99, 0, G_PARAM_READABLE));
    };
    static const GType type =
        g_type_register_static_simple(GST_TYPE_OBJECT, "MockCudaContext", sizeof(GstObjectClass),
                                      class_init, sizeof(Context), nullptr, {});
    return type;
}

Stream* another_reference(Stream* stream)
{
    return stream ? static_cast<Stream*>(gst_mini_object_ref(stream)) : nullptr;
}

void release(Stream* stream)
{
    if (stream)
        gst_mini_object_unref(stream);
}

GType stream_type()
{
    static const GType type = g_boxed_type_register_static(
        "MockCudaStream",
        [](gpointer stream) -> gpointer { return another_reference(static_cast<Stream*>(stream)); },
        [](gpointer stream) { release(static_cast<Stream*>(stream)); });
    return type;
}

/// The host has a copy of its own, which a map brings up to date only if the flags say so.
gpointer map(GstMemory* mapped, GstMapInfo* info, gsize /*size*/)
{
    static std::mutex mutex;
    const std::scoped_lock lock(mutex);
    auto& memory = *static_cast<Memory*>(mapped);
    int flags = 0;
    std::memcpy(&flags, &info->flags, sizeof flags);
    if (flags & map_on_device) {
        if (memory.needs_upload.exchange(false))
            std::memcpy(memory.device, memory.host.data(), memory.maxsize);
        if (flags & GST_MAP_WRITE)
            memory.needs_download = memory.needs_sync = true;
        return memory.device;
    }
    if (memory.needs_download.exchange(false) || memory.host.empty()) {
        cuStreamSynchronize(memory.stream);
        memory.host.assign(memory.device, memory.device + memory.maxsize);
        ++mock_gpu()->downloads;
    }
    if (flags & GST_MAP_WRITE)
        memory.needs_upload = true;
    return memory.host.data();
}

void free_memory(GstAllocator* /*allocator*/, GstMemory* unused)
{
    const std::unique_ptr<Memory> memory(static_cast<Memory*>(unused));
    cuCtxSynchronize();
    munmap(memory->device, memory->maxsize);
    close(memory->descriptor);
    release(memory->stream);
    gst_object_unref(memory->context);
    --mock_gpu()->allocations;
}

GstAllocator* allocator()
{
    static GstAllocator* const instance = [] {
        const GType type = g_type_register_static_simple(
            GST_TYPE_ALLOCATOR, "MockCudaAllocator", sizeof(GstAllocatorClass),
            [](gpointer own, gpointer) { GST_ALLOCATOR_CLASS(own)->free = free_memory; },
            sizeof(GstAllocator), nullptr, {});
        auto* made = GST_ALLOCATOR(gst_object_ref_sink(g_object_new(type, nullptr)));
        made->mem_type = "gst.cuda.memory";
        made->mem_map_full = map;
        // From 1.28 on, GStreamer itself clears a map as it ends.
        made->mem_unmap_full = [](GstMemory*, GstMapInfo* info) { info->data = nullptr; };
        GST_OBJECT_FLAG_SET(made, GST_OBJECT_FLAG_MAY_BE_LEAKED);
        return made;
    }();
    return instance;
}

GstBufferPoolClass& parent_class()
{
    return *static_cast<GstBufferPoolClass*>(g_type_class_peek(GST_TYPE_BUFFER_POOL));
}

/// A frame is one memory, and all its planes have one stride.
gboolean set_config(GstBufferPool* configured, GstStructure* config)
{
    auto& pool = *static_cast<Pool*>(configured);
    GstCaps* caps = nullptr;
    guint least = 0;
    gst_buffer_pool_config_get_params(config, &caps, nullptr, &least, nullptr);
    GstVideoInfo& layout = pool.layout;
    if (mock_gpu()->is_full || !gst_video_info_from_caps(&layout, caps))
        return FALSE;
    const int pitch = GST_ROUND_UP_N(layout.stride[0], pitch_alignment);
    layout.size = 0;
    for (guint plane = 0; plane < layout.finfo->n_planes; ++plane) {
        layout.stride[plane] = pitch;
        layout.offset[plane] = layout.size;
        layout.size += gsize(pitch) * GST_VIDEO_INFO_COMP_HEIGHT(&layout, plane);
    }
    release(pool.stream);
    pool.stream = gst_buffer_pool_config_get_cuda_stream(config);
    int method = 0;
    pool.is_exportable = gst_structure_get_int(config, "cuda-alloc-method", &method) && method == 2;
    gst_buffer_pool_config_set_params(config, caps, guint(layout.size), least, 0);
    return parent_class().set_config(configured, config);
}

GstFlowReturn alloc_buffer(GstBufferPool* source, GstBuffer** buffer,
                           GstBufferPoolAcquireParams* /*params*/)
{
    auto& pool = *static_cast<Pool*>(source);
    GstVideoInfo& layout = pool.layout;
    const gsize room = GST_ROUND_UP_N(layout.size + 1, granularity);
    auto* memory = new Memory{};
    gst_memory_init(memory, {}, allocator(), nullptr, room, 0, 0, layout.size);
    memory->context = GST_OBJECT(gst_object_ref(pool.context));
    memory->stream = another_reference(pool.stream);
    memory->is_exportable = pool.is_exportable;
    memory->descriptor = memfd_create("mock-cuda", MFD_CLOEXEC);
    if (ftruncate(memory->descriptor, off_t(room)) != 0)
        g_error("The mock GPU has no memory.");
    memory->device = static_cast<guint8*>(
        mmap(nullptr, room, PROT_READ | PROT_WRITE, MAP_SHARED, memory->descriptor, 0));
    ++mock_gpu()->allocations;

    *buffer = gst_buffer_new();
    gst_buffer_append_memory(*buffer, memory);
    gst_buffer_add_video_meta_full(*buffer, GST_VIDEO_FRAME_FLAG_NONE, layout.finfo->format,
                                   layout.width, layout.height, layout.finfo->n_planes,
                                   layout.offset, layout.stride);
    return GST_FLOW_OK;
}

} // namespace

GType pool_type()
{
    const auto class_init = [](gpointer type, gpointer) {
        GST_BUFFER_POOL_CLASS(type)->set_config = set_config;
        GST_BUFFER_POOL_CLASS(type)->alloc_buffer = alloc_buffer;
        G_OBJECT_CLASS(type)->finalize = [](GObject* self) {
            release(reinterpret_cast<Pool*>(self)->stream);
            gst_object_unref(reinterpret_cast<Pool*>(self)->context);
            G_OBJECT_CLASS(&parent_class())->finalize(self);
        };
    };
    static const GType type = g_type_register_static_simple(
        GST_TYPE_BUFFER_POOL, "MockCudaBufferPool", sizeof(GstBufferPoolClass), class_init,
        sizeof(Pool), nullptr, {});
    return type;
}

} // namespace test::cuda

using namespace test::cuda;

extern "C" {

gboolean gst_cuda_load_library() { return TRUE; }
gboolean gst_cuda_context_push(GstObject* /*context*/) { return TRUE; }
gboolean gst_cuda_context_pop(void** /*popped*/) { return TRUE; }
void* gst_cuda_stream_get_handle(Stream* stream) { return stream; }
Stream* gst_cuda_memory_get_stream(Memory* memory) { return memory->stream; }

GstObject* gst_cuda_context_new(guint device)
{
    auto* context =
        static_cast<Context*>(gst_object_ref_sink(g_object_new(context_object_type(), nullptr)));
    context->device = device;
    return context;
}

GstContext* gst_context_new_cuda_context(GstObject* context)
{
    GstContext* shared = gst_context_new(context_type, TRUE);
    gst_structure_set(gst_context_writable_structure(shared), context_type, context_object_type(),
                      context, nullptr);
    return shared;
}

Stream* gst_cuda_stream_new(GstObject* context)
{
    auto* stream = new Stream{{}, context};
    gst_mini_object_init(stream, 0, stream_type(), nullptr, nullptr,
                         [](GstMiniObject* unused) { delete static_cast<Stream*>(unused); });
    return stream;
}

void gst_cuda_memory_sync(Memory* memory)
{
    static std::mutex mutex;
    const std::scoped_lock lock(mutex);
    if (memory->stream && memory->needs_sync.exchange(false))
        cuStreamSynchronize(memory->stream);
}

gboolean gst_cuda_memory_export(Memory* memory, int* descriptor)
{
    *descriptor = memory->descriptor;
    return memory->is_exportable;
}

GstBufferPool* gst_cuda_buffer_pool_new(GstObject* context)
{
    auto* pool = static_cast<Pool*>(gst_object_ref_sink(g_object_new(pool_type(), nullptr)));
    pool->context = GST_OBJECT(gst_object_ref(context));
    return pool;
}

Stream* gst_buffer_pool_config_get_cuda_stream(GstStructure* config)
{
    Stream* stream = nullptr;
    gst_structure_get(config, "cuda-stream", stream_type(), &stream, nullptr);
    return stream;
}

void gst_buffer_pool_config_set_cuda_stream(GstStructure* config, Stream* stream)
{
    gst_structure_set(config, "cuda-stream", stream_type(), stream, nullptr);
}

void gst_buffer_pool_config_set_cuda_alloc_method(GstStructure* config, int method)
{
    gst_structure_set(config, "cuda-alloc-method", G_TYPE_INT, method, nullptr);
}

} // extern "C"
