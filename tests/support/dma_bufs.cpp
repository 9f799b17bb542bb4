#include "support/dma_bufs.hpp"

#include <gst/allocators/gstdmabuf.h>
#include <sys/mman.h>
#include <unistd.h>

namespace test {
namespace {

Owned<GstAllocator> new_allocator()
{
    const auto class_init = [](gpointer type, gpointer) {
        GST_ALLOCATOR_CLASS(type)->alloc = [](GstAllocator* self, gsize size,
                                              GstAllocationParams*) {
            const int descriptor = memfd_create("frame", MFD_CLOEXEC);
            CHECK(ftruncate(descriptor, off_t(GST_ROUND_UP_N(size, 4096))) == 0);
            return gst_dmabuf_allocator_alloc(self, descriptor, size);
        };
    };
    static const GType type = g_type_register_static_simple(
        GST_TYPE_DMABUF_ALLOCATOR, "TestDmaBufAllocator", sizeof(GstDmaBufAllocatorClass),
        class_init, sizeof(GstDmaBufAllocator), nullptr, {});
    return Owned<GstAllocator>(GST_ALLOCATOR(gst_object_ref_sink(g_object_new(type, nullptr))));
}

GstPadProbeReturn offer_pool(GstPad* /*pad*/, GstPadProbeInfo* probe, gpointer most)
{
    GstQuery* query = GST_PAD_PROBE_INFO_QUERY(probe);
    if (GST_QUERY_TYPE(query) != GST_QUERY_ALLOCATION)
        return GST_PAD_PROBE_OK;
    GstCaps* caps = nullptr;
    gst_query_parse_allocation(query, &caps, nullptr);
    GstVideoInfo info;
    CHECK(gst_video_info_from_caps(&info, caps));

    const Owned<GstBufferPool> pool(gst_video_buffer_pool_new());
    GstStructure* config = gst_buffer_pool_get_config(pool.get());
    gst_buffer_pool_config_set_params(config, caps, guint(info.size), 0, 0);
    gst_buffer_pool_config_set_allocator(config, new_allocator().get(), nullptr);
    CHECK(gst_buffer_pool_set_config(pool.get(), config));
    gst_query_add_allocation_pool(query, pool.get(), guint(info.size), 1, GPOINTER_TO_UINT(most));
    gst_query_add_allocation_meta(query, GST_VIDEO_META_API_TYPE, nullptr);
    return GST_PAD_PROBE_HANDLED;
}

} // namespace

Owned<GstMemory> new_dma_buf(std::size_t size)
{
    return Owned<GstMemory>(gst_allocator_alloc(new_allocator().get(), size, nullptr));
}

Owned<GstBuffer> in_dma_bufs(const Image& image, const Layout& layout)
{
    Owned<GstBuffer> buffer = image.buffer(layout);
    gsize start = 0;
    for (guint index = 0; index < gst_buffer_n_memory(buffer.get()); ++index) {
        // The planes of some cameras start inside their dma-bufs.
        const gsize size = gst_buffer_peek_memory(buffer.get(), index)->size;
        const gsize offset = gsize{128} * index;
        Owned<GstMemory> memory = new_dma_buf(offset + size);
        gst_memory_resize(memory.get(), gssize(offset), size);
        GstMapInfo map;
        CHECK(gst_memory_map(memory.get(), &map, GST_MAP_READWRITE));
        start += gst_buffer_extract(buffer.get(), start, map.data, size);
        gst_memory_unmap(memory.get(), &map);
        gst_buffer_replace_memory(buffer.get(), index, memory.release());
    }
    return buffer;
}

std::function<void(Rig&)> offering_dma_bufs(guint most)
{
    return [most](Rig& rig) {
        const Owned<GstPad> pad(gst_element_get_static_pad(rig.element("out0"), "sink"));
        gst_pad_add_probe(pad.get(), GST_PAD_PROBE_TYPE_QUERY_DOWNSTREAM, offer_pool,
                          GUINT_TO_POINTER(most), nullptr);
    };
}

bool is_in_dma_buf(GstSample* sample)
{
    return gst_is_dmabuf_memory(gst_buffer_peek_memory(gst_sample_get_buffer(sample), 0));
}

} // namespace test
