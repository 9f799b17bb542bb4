// The mock's cudaupload, cudaconvert and cudadownload, each with "mock" before its name. They copy
// frames, and treat contexts, pools and streams as the real ones do. See mock.hpp.
#include "library.hpp"

#include <gst/base/gstbasetransform.h>

#include <array>
#include <cstring>

namespace test::cuda {
namespace {

constexpr const char* on_host = "video/x-raw";
constexpr const char* on_device = "video/x-raw(memory:CUDAMemory)";

struct Copier : GstBaseTransform {
    Stream* stream;
    GstVideoInfo info;
};

struct Sides {
    const char* name;
    const char* input;
    const char* output;
};

GstBaseTransformClass& parent_class()
{
    return *static_cast<GstBaseTransformClass*>(g_type_class_peek(GST_TYPE_BASE_TRANSFORM));
}

Copier& copier(gpointer self) { return *static_cast<Copier*>(self); }

bool is_on_device(GstCaps* caps)
{
    return gst_caps_features_contains(gst_caps_get_features(caps, 0), "memory:CUDAMemory");
}

Memory* cuda_memory_of(GstBuffer* buffer)
{
    GstMemory* memory = gst_buffer_peek_memory(buffer, 0);
    return gst_memory_is_type(memory, "gst.cuda.memory") ? static_cast<Memory*>(memory) : nullptr;
}

/// The element and the pipeline keep the context.
gboolean start(GstBaseTransform* base)
{
    GstElement* self = GST_ELEMENT(base);
    gst_element_post_message(self, gst_message_new_need_context(GST_OBJECT(self), context_type));
    Owned<GstContext> shared(gst_element_get_context(self, context_type));
    if (!shared) {
        const Owned<GstObject> context(gst_cuda_context_new(mock_gpu()->elements_device));
        shared.reset(gst_context_new_cuda_context(context.get()));
        gst_element_set_context(self, shared.get());
        gst_element_post_message(
            self, gst_message_new_have_context(GST_OBJECT(self), gst_context_ref(shared.get())));
    }
    copier(self).stream = gst_cuda_stream_new(GST_OBJECT(g_value_get_object(
        gst_structure_get_value(gst_context_get_structure(shared.get()), context_type))));
    return TRUE;
}

gboolean query(GstBaseTransform* self, GstPadDirection direction, GstQuery* asked)
{
    const char* type = "";
    if (GST_QUERY_TYPE(asked) == GST_QUERY_CONTEXT)
        gst_query_parse_context_type(asked, &type);
    const Owned<GstContext> shared(gst_element_get_context(GST_ELEMENT(self), context_type));
    if (!shared || !g_str_equal(type, context_type))
        return parent_class().query(self, direction, asked);
    gst_query_set_context(asked, shared.get());
    return TRUE;
}

GstCaps* transform_caps(GstBaseTransform* self, GstPadDirection direction, GstCaps* caps,
                        GstCaps* filter)
{
    const Owned<GstCaps> other(
        gst_pad_get_pad_template_caps(direction == GST_PAD_SINK ? self->srcpad : self->sinkpad));
    const Owned<GstCaps> result(gst_caps_copy(caps));
    gst_caps_set_features_simple(result.get(),
                                 gst_caps_features_copy(gst_caps_get_features(other.get(), 0)));
    return filter ? gst_caps_intersect(result.get(), filter) : gst_caps_ref(result.get());
}

/// Makes a pool the query's first, on the element's stream unless it has one.
void put_pool(Copier& self, GstQuery* query, Owned<GstBufferPool> pool)
{
    GstCaps* caps = nullptr;
    gst_query_parse_allocation(query, &caps, nullptr);
    if (!pool || !G_TYPE_CHECK_INSTANCE_TYPE(pool.get(), pool_type()))
        pool.reset(gst_cuda_buffer_pool_new(self.stream->context));
    const auto& own = *static_cast<Pool*>(pool.get());
    GstStructure* config = gst_buffer_pool_get_config(pool.get());
    gst_buffer_pool_config_set_params(config, caps, 0, 0, 0);
    if (!own.stream)
        gst_buffer_pool_config_set_cuda_stream(config, self.stream);
    gst_buffer_pool_set_config(pool.get(), config);
    while (gst_query_get_n_allocation_pools(query) > 0)
        gst_query_remove_nth_allocation_pool(query, 0);
    gst_query_add_allocation_pool(query, pool.get(), guint(own.layout.size), 0, 0);
}

gboolean propose_allocation(GstBaseTransform* self, GstQuery* /*decided*/, GstQuery* query)
{
    GstCaps* caps = nullptr;
    gst_query_parse_allocation(query, &caps, nullptr);
    if (is_on_device(caps))
        put_pool(copier(self), query, nullptr);
    gst_query_add_allocation_meta(query, GST_VIDEO_META_API_TYPE, nullptr);
    return TRUE;
}

gboolean decide_allocation(GstBaseTransform* self, GstQuery* query)
{
    GstCaps* caps = nullptr;
    GstBufferPool* proposed = nullptr;
    gst_query_parse_allocation(query, &caps, nullptr);
    if (!is_on_device(caps))
        return parent_class().decide_allocation(self, query);
    if (gst_query_get_n_allocation_pools(query) > 0)
        gst_query_parse_nth_allocation_pool(query, 0, &proposed, nullptr, nullptr, nullptr);
    put_pool(copier(self), query, Owned<GstBufferPool>(proposed));
    return TRUE;
}

/// A copy to the device is left on the output's stream, and does not keep its input from reuse.
GstFlowReturn transform(GstBaseTransform* base, GstBuffer* input, GstBuffer* output)
{
    Copier& self = copier(base);
    Memory* source = cuda_memory_of(input);
    const Memory* target = cuda_memory_of(output);
    if (source && source->context != self.stream->context)
        ++mock_gpu()->foreign_frames;
    if (source && (!target || source->stream != target->stream))
        gst_cuda_memory_sync(source);

    GstVideoFrame from;
    GstVideoFrame to;
    if (!gst_video_frame_map(&from, &self.info, input,
                             GstMapFlags(GST_MAP_READ | (source ? map_on_device : 0))) ||
        !gst_video_frame_map(&to, &self.info, output,
                             GstMapFlags(GST_MAP_WRITE | (target ? map_on_device : 0))))
        return GST_FLOW_ERROR;
    const auto copy = [from, to]() mutable { gst_video_frame_copy(&to, &from); };
    if (source && target) {
        mock_enqueue(target->stream, copy);
    } else if (target) {
        // The bytes are taken now, and reach the device later.
        const auto bytes = std::make_shared<std::vector<guint8>>(target->size);
        GstVideoFrame staged = to;
        for (guint plane = 0; plane < to.info.finfo->n_planes; ++plane)
            staged.data[plane] = bytes->data() + to.info.offset[plane];
        gst_video_frame_copy(&staged, &from);
        mock_enqueue(target->stream, [bytes, device = target->device] {
            std::memcpy(device, bytes->data(), bytes->size());
        });
    } else {
        gst_video_frame_copy(&to, &from);
    }
    gst_video_frame_unmap(&from);
    gst_video_frame_unmap(&to);
    return GST_FLOW_OK;
}

void class_init(gpointer type, gpointer data)
{
    const Sides& sides = *static_cast<const Sides*>(data);
    for (const auto& [name, direction, text] : {std::tuple("sink", GST_PAD_SINK, sides.input),
                                                std::tuple("src", GST_PAD_SRC, sides.output)}) {
        const Owned<GstCaps> caps(gst_caps_from_string(text));
        gst_element_class_add_pad_template(
            GST_ELEMENT_CLASS(type),
            gst_pad_template_new(name, direction, GST_PAD_ALWAYS, caps.get()));
    }
    gst_element_class_set_static_metadata(GST_ELEMENT_CLASS(type), sides.name, "Filter/Video",
                                          "Copies frames", "The gst-opencl project");
    GstBaseTransformClass& methods = *GST_BASE_TRANSFORM_CLASS(type);
    methods.start = start;
    methods.stop = [](GstBaseTransform* self) -> gboolean {
        gst_mini_object_unref(copier(self).stream);
        return TRUE;
    };
    methods.set_caps = [](GstBaseTransform* self, GstCaps* input, GstCaps*) {
        return gst_video_info_from_caps(&copier(self).info, input);
    };
    methods.transform_size = [](GstBaseTransform* self, GstPadDirection, GstCaps*, gsize, GstCaps*,
                                gsize* size) -> gboolean {
        *size = copier(self).info.size;
        return TRUE;
    };
    methods.query = query;
    methods.transform_caps = transform_caps;
    methods.propose_allocation = propose_allocation;
    methods.decide_allocation = decide_allocation;
    methods.transform = transform;
}

} // namespace
} // namespace test::cuda

extern "C" void mock_register_elements()
{
    using namespace test::cuda;
    static const std::array<Sides, 3> all{{{"mockcudaupload", on_host, on_device},
                                           {"mockcudaconvert", on_device, on_device},
                                           {"mockcudadownload", on_device, on_host}}};
    for (const Sides& sides : all) {
        GTypeInfo info{};
        info.class_size = sizeof(GstBaseTransformClass);
        info.class_init = class_init;
        info.class_data = &sides;
        info.instance_size = sizeof(Copier);
        gst_element_register(
            nullptr, sides.name, GST_RANK_NONE,
            g_type_register_static(GST_TYPE_BASE_TRANSFORM, sides.name, &info, {}));
    }
}
