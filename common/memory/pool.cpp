#include "memory/pool.hpp"

#include "base/log.hpp"
#include "memory/memory.hpp"
#include "video/frame.hpp"

namespace ocl {
namespace {

struct State {
    std::shared_ptr<Context> context;
    GstVideoInfo info{};
    GstVideoAlignment alignment{};
    bool adds_meta = true;
    bool is_output = false;
    void (*report)(GstElement*, const Error&) = nullptr;
};

struct Pool : GstBufferPool {
    State* state;
    GWeakRef owner;
};

GstBufferPoolClass* parent_class()
{
    return static_cast<GstBufferPoolClass*>(g_type_class_peek(GST_TYPE_BUFFER_POOL));
}

State& state_of(gpointer pool) { return *static_cast<Pool*>(pool)->state; }

gboolean set_config(GstBufferPool* pool, GstStructure* config) noexcept
{
    State& state = state_of(pool);
    GstCaps* caps = nullptr;
    guint size = 0;
    guint least = 0;
    guint most = 0;
    gst_buffer_pool_config_get_params(config, &caps, &size, &least, &most);
    if (!state.is_output) {
        if (!caps || !gst_video_info_from_caps(&state.info, caps))
            return FALSE;
        state.adds_meta =
            gst_buffer_pool_config_has_option(config, GST_BUFFER_POOL_OPTION_VIDEO_META);
        state.alignment = {};
        if (state.adds_meta &&
            gst_buffer_pool_config_has_option(config, GST_BUFFER_POOL_OPTION_VIDEO_ALIGNMENT)) {
            gst_buffer_pool_config_get_video_alignment(config, &state.alignment);
            if (!gst_video_info_align(&state.info, &state.alignment))
                return FALSE;
            gst_buffer_pool_config_set_video_alignment(config, &state.alignment);
        }
        state.info.size = std::max<gsize>(state.info.size, size);
    }
    gst_buffer_pool_config_set_params(config, caps, guint(state.info.size), least, most);
    return parent_class()->set_config(pool, config);
}

GstFlowReturn alloc_buffer(GstBufferPool* pool, GstBuffer** result,
                           GstBufferPoolAcquireParams* /*params*/) noexcept
{
    State& state = state_of(pool);
    GstVideoInfo& info = state.info;
    StorageRef storage;
    try {
        storage = state.context->allocate(room_for(info));
    } catch (...) {
        const Error error = current_error();
        const Error cause = error.kind == Error::Kind::device ? state.context->fail(error) : error;
        if (const Owned<GstElement> owner{
                GST_ELEMENT(g_weak_ref_get(&static_cast<Pool*>(pool)->owner))})
            state.report(owner.get(), cause);
        return GST_FLOW_ERROR;
    }
    // Storage is recycled, and a sink may write the padding out.
    if (state.is_output && has_padding(info))
        storage->discard_to_zeros();

    *result = gst_buffer_new();
    gst_buffer_append_memory(*result, new_memory(std::move(storage), info.size));
    if (state.adds_meta) {
        GstVideoMeta* meta = gst_buffer_add_video_meta_full(
            *result, GST_VIDEO_FRAME_FLAG_NONE, info.finfo->format, info.width, info.height,
            info.finfo->n_planes, info.offset, info.stride);
        meta->alignment = state.alignment;
    }
    return GST_FLOW_OK;
}

// Not in reset_buffer: that also runs for a buffer whose memory is still shared.
GstFlowReturn acquire_buffer(GstBufferPool* pool, GstBuffer** result,
                             GstBufferPoolAcquireParams* params) noexcept
{
    const GstFlowReturn flow = parent_class()->acquire_buffer(pool, result, params);
    if (flow == GST_FLOW_OK)
        storage_of(gst_buffer_peek_memory(*result, 0))->discard();
    return flow;
}

void class_init(gpointer type, gpointer /*data*/) noexcept
{
    GstBufferPoolClass& methods = *GST_BUFFER_POOL_CLASS(type);
    methods.set_config = set_config;
    // The base class would keep for ever the buffers that it had made before a failure.
    methods.start = [](GstBufferPool* pool) {
        const gboolean has_started = parent_class()->start(pool);
        if (!has_started)
            parent_class()->stop(pool);
        return has_started;
    };
    methods.alloc_buffer = alloc_buffer;
    methods.acquire_buffer = acquire_buffer;
    methods.get_options = [](GstBufferPool*) {
        static std::array<const char*, 3> options{GST_BUFFER_POOL_OPTION_VIDEO_META,
                                                  GST_BUFFER_POOL_OPTION_VIDEO_ALIGNMENT, nullptr};
        return options.data();
    };
    G_OBJECT_CLASS(type)->finalize = [](GObject* pool) {
        const std::unique_ptr<State> state(&state_of(pool));
        g_weak_ref_clear(&static_cast<Pool*>(GST_BUFFER_POOL(pool))->owner);
        G_OBJECT_CLASS(parent_class())->finalize(pool);
    };
}

Owned<GstBufferPool> make_pool(State state, GstCaps* caps, GstElement* owner)
{
    static const GType type = g_type_register_static_simple(
        GST_TYPE_BUFFER_POOL, "GstOclBufferPool", sizeof(GstBufferPoolClass), class_init,
        sizeof(Pool), nullptr, {});
    auto* pool = static_cast<Pool*>(gst_object_ref_sink(g_object_new(type, nullptr)));
    pool->state = new State(std::move(state));
    g_weak_ref_init(&pool->owner, owner);

    GstStructure* config = gst_buffer_pool_get_config(pool);
    gst_buffer_pool_config_set_params(config, caps, 0, 0, 0);
    gst_buffer_pool_set_config(pool, config);
    return Owned<GstBufferPool>(pool);
}

} // namespace

bool has_padding(const GstVideoInfo& info)
{
    const Frame frame = Frame::over(nullptr, info);
    gsize used = 0;
    for (int plane = 0; plane < int(info.finfo->n_planes); ++plane)
        used += gsize(frame.plane_width(plane)) * frame.pixel_bytes(plane) *
                GST_VIDEO_INFO_COMP_HEIGHT(&info, plane);
    return used != info.size;
}

Owned<GstBufferPool> new_pool(GstElement* owner, std::shared_ptr<Context> context, GstCaps* caps,
                              void (*report)(GstElement*, const Error&))
{
    return make_pool({.context = std::move(context), .report = report}, caps, owner);
}

Owned<GstBufferPool> new_output_pool(std::shared_ptr<Context> context, const GstVideoInfo& info)
{
    Owned<GstBufferPool> pool = make_pool(
        {.context = std::move(context), .info = info, .is_output = true}, nullptr, nullptr);
    gst_buffer_pool_set_active(pool.get(), TRUE);
    return pool;
}

Owned<GstBuffer> acquire_if_spare(GstBufferPool* pool)
{
    GstBufferPoolAcquireParams params{};
    params.flags = GST_BUFFER_POOL_ACQUIRE_FLAG_DONTWAIT;
    GstBuffer* buffer = nullptr;
    gst_buffer_pool_acquire_buffer(pool, &buffer, &params);
    return Owned<GstBuffer>(buffer);
}

Owned<GstBuffer> acquire(GstBufferPool* pool)
{
    GstBuffer* buffer = nullptr;
    if (gst_buffer_pool_acquire_buffer(pool, &buffer, nullptr) != GST_FLOW_OK) {
        Context& context = *state_of(pool).context;
        context.check();
        context.check_size(state_of(pool).info.size);
        throw std::bad_alloc();
    }
    return Owned<GstBuffer>(buffer);
}

} // namespace ocl
