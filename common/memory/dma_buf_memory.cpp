// Linux dma-bufs, as cameras, decoders, encoders and displays have them. Cameras give them under
// plain caps, so they are known by their allocator.
#include "base/log.hpp"
#include "device/dma_buf.hpp"
#include "memory/attached.hpp"
#include "memory/drm_formats.hpp"
#include "memory/import_check.hpp"
#include "memory/kinds.hpp"
#include "memory/pool.hpp"

#include <gst/allocators/gstdmabuf.h>

namespace ocl {
namespace {

/// Buffers that an element may hold of downstream's pool, beside those that downstream needs.
constexpr guint frames_under_way = 4;

/// An element's inputs, or its output.
struct Side {
    ImportCheck check;
    const char* refusal = nullptr; // Once it is set, nothing more is imported.
};

struct ImportState {
    DmaBufImport method;
    std::array<Side, 2> sides; // By Use.
};

const char* description_of(DmaBufImport method)
{
    return method == DmaBufImport::khronos ? "the driver imports it by cl_khr_external_memory"
           : method == DmaBufImport::arm   ? "the driver imports it by cl_arm_import_memory"
                                           : "the device writes to a mapping";
}

/// The base pool takes its memory from the allocator in its config. A subclass may do anything, and
/// v4l2's does not say, so only a buffer from it can tell.
bool may_hold_dma_bufs(GstBufferPool* pool, GstStructure* config)
{
    GstAllocator* allocator = nullptr;
    gst_buffer_pool_config_get_allocator(config, &allocator, nullptr);
    const GType type = G_OBJECT_TYPE(pool);
    return GST_IS_DMABUF_ALLOCATOR(allocator) ||
           (type != GST_TYPE_BUFFER_POOL && type != GST_TYPE_VIDEO_BUFFER_POOL);
}

/// Configures and starts one of the pools in an allocation query. Null if that is no use.
ActivePool start_pool(GstQuery* query, guint index)
{
    GstBufferPool* offered = nullptr;
    guint size = 0;
    guint least = 0;
    guint most = 0;
    gst_query_parse_nth_allocation_pool(query, index, &offered, &size, &least, &most);
    Owned<GstBufferPool> pool(offered);
    // With fewer than two buffers to spare, the device and downstream could only take turns.
    if (!pool || gst_buffer_pool_is_active(offered) || (most != 0 && most < least + 2))
        return nullptr;
    Owned<GstStructure> config(gst_buffer_pool_get_config(offered));
    if (!may_hold_dma_bufs(offered, config.get()))
        return nullptr;

    GstCaps* caps = nullptr;
    gst_query_parse_allocation(query, &caps, nullptr);
    least = std::min(least + frames_under_way, most != 0 ? most : G_MAXUINT);
    gst_buffer_pool_config_set_params(config.get(), caps, size, least, most);
    if (gst_query_find_allocation_meta(query, GST_VIDEO_META_API_TYPE, nullptr))
        gst_buffer_pool_config_add_option(config.get(), GST_BUFFER_POOL_OPTION_VIDEO_META);
    // kmssink's pool gives dma-bufs only on request.
    if (const char* exports = "GstBufferPoolOptionKMSPrimeExport";
        gst_buffer_pool_has_option(offered, exports))
        gst_buffer_pool_config_add_option(config.get(), exports);
    // A pool that changes its config says no, and accepts its own version.
    if (!gst_buffer_pool_set_config(offered, config.release()) &&
        !gst_buffer_pool_set_config(offered, gst_buffer_pool_get_config(offered)))
        return nullptr;
    return activate(std::move(pool));
}

class DmaBufMemory final : public MemoryKind {
public:
    // OpenCL cannot export a dma-buf, and a sink that names the feature need not bring a pool.
    DmaBufMemory()
        : MemoryKind({.name = "dma-buf",
                      .feature = GST_CAPS_FEATURE_MEMORY_DMABUF,
                      .is_named_on_outputs = false})
    {
    }

    bool is_offered(const MemoryUser& user) const override
    {
        return dma_drm_format() != GST_VIDEO_FORMAT_UNKNOWN &&
               dma_buf_import_of(*user.context) != DmaBufImport::none;
    }

    bool from_plain_fields(GstStructure* fields) const override { return to_drm_fields(fields); }
    void to_plain_fields(GstStructure* fields) const override { from_drm_fields(fields); }
    bool recognises(GstMemory* memory) const override { return gst_is_dmabuf_memory(memory); }

    ImportedMemory import(MemoryUser& user, GstBuffer* buffer, guint index, Use use) const override
    {
        GstMemory* memory = gst_buffer_peek_memory(buffer, index);
        if (!wait_for_dma_buf(gst_dmabuf_memory_get_fd(memory), use))
            throw Error(Error::Kind::bad_frame, "A frame was dropped: another device was still "
                                                "using its dma-buf after a second.");
        ImportState& state = state_of(user);
        if (state.method == DmaBufImport::none)
            return {.reason = "the driver cannot import dma-bufs"};
        if (state.method == DmaBufImport::mapping && use == Use::read)
            return system_memory().import(user, buffer, index, use);

        Side& side = state.sides.at(std::size_t(use));
        StorageRef storage = side.refusal ? nullptr : checked_storage(user, side, memory, use);
        if (!storage)
            return {.reason = side.refusal};
        return {.storage = use == Use::read
                               ? borrowed(std::move(storage), another_reference(buffer))
                               : std::move(storage),
                .offset = std::int64_t(memory->offset),
                .reason = description_of(state.method)};
    }

    Owned<GstBufferPool> pool_to_propose(const MemoryUser& /*user*/,
                                         GstCaps* /*caps*/) const override
    {
        return nullptr;
    }

    ActivePool export_pool(MemoryUser& user, GstQuery* query, bool /*is_named*/) const override
    {
        const guint count = gst_query_get_n_allocation_pools(query);
        if (count == 0 || state_of(user).method == DmaBufImport::none)
            return nullptr;
        for (guint index = 0; index < count; ++index) {
            ActivePool pool = start_pool(query, index);
            const Owned<GstBuffer> buffer = pool ? acquire_if_spare(pool.get()) : nullptr;
            if (buffer && gst_buffer_n_memory(buffer.get()) != 0 &&
                recognises(gst_buffer_peek_memory(buffer.get(), 0)) &&
                import(user, buffer.get(), 0, Use::write).storage)
                return pool;
        }
        return nullptr;
    }

private:
    ImportState& state_of(MemoryUser& user) const
    {
        std::any& state = user.state[this];
        if (!state.has_value())
            state =
                std::make_shared<ImportState>(ImportState{dma_buf_import_of(*user.context), {}});
        return *std::any_cast<std::shared_ptr<ImportState>&>(state);
    }

    /// Null if the side has to give up imports, and then it has the reason.
    static StorageRef checked_storage(const MemoryUser& user, Side& side, GstMemory* memory,
                                      Use use)
    {
        GstMemory* whole = memory->parent ? memory->parent : memory;
        try {
            StorageRef storage = attached_storage(*user.context, whole, [&] {
                return import_dma_buf(*user.context, gst_dmabuf_memory_get_fd(whole));
            });
            if (!storage || storage->size() < memory->offset + memory->size)
                side.refusal = "the driver refused to import it";
            else if (!side.check.passes(memory, storage, use))
                side.refusal = "the device and the host saw different bytes in its import";
            else
                return storage;
        } catch (...) {
            GST_DEBUG_OBJECT(user.element, "%s", current_error().what());
            side.refusal = "the driver failed to use its import";
        }
        GST_WARNING_OBJECT(user.element, "dma-bufs are copied from now on, because %s",
                           side.refusal);
        return nullptr;
    }
};

} // namespace

const MemoryKind& dma_buf_memory()
{
    static const DmaBufMemory kind;
    return kind;
}

} // namespace ocl
