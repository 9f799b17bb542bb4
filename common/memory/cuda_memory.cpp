// GStreamer's CUDA memory. What is allocated as CUDA's virtual memory exports a descriptor, which
// OpenCL imports. The two have no semaphore in common, so the host waits for each in turn.
#include "device/external.hpp"
#include "memory/attached.hpp"
#include "memory/cuda_library.hpp"
#include "memory/kinds.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>

namespace ocl {
namespace {

using cuda::library;

/// Those of our formats that GStreamer can allocate in CUDA memory.
constexpr const char* cuda_formats =
    "video/x-raw, format = { NV12, NV21, I420, YV12, Y42B, YUY2, UYVY, Y444, VUYA, P010_10LE, "
    "P012_LE, P016_LE, I420_10LE, I420_12LE, I422_10LE, I422_12LE, Y444_10LE, Y444_12LE, "
    "Y444_16LE, "
    "RGB, BGR, RGBx, BGRx, RGBA, BGRA, ARGB, ABGR, RGBP, BGRP, GBR, GBR_10LE, GBR_12LE, GBRA }";

struct ReleaseStream {
    void operator()(cuda::Stream* stream) const { gst_mini_object_unref(stream); }
};
using OwnedStream = std::unique_ptr<cuda::Stream, ReleaseStream>;

GstObject* context_of(GstMemory* memory) { return static_cast<cuda::Memory*>(memory)->context; }

/// Makes calls to the driver in the memory's context. `calls` returns the driver's status.
template <class Calls> void in_context_of(GstMemory* memory, Calls calls)
{
    int status = -1;
    if (library().gst_cuda_context_push(context_of(memory))) {
        status = calls();
        library().gst_cuda_context_pop(nullptr);
    }
    if (status != 0)
        throw Error(Error::Kind::format,
                    "CUDA failed with error " + std::to_string(status) + ". Restart the pipeline.");
}

/// The memory's address on the device, which lasts as long as the memory. A map also uploads what
/// the host wrote, and one for writing makes the host's next map download.
void* device_address(GstMemory* memory, Use use)
{
    const int access = use == Use::write ? GST_MAP_WRITE : GST_MAP_READ;
    GstMapInfo map;
    if (!gst_memory_map(memory, &map, GstMapFlags(access | cuda::map_on_device)))
        throw Error(Error::Kind::format, "A frame's CUDA memory cannot be mapped. Ask for system "
                                         "memory, with `! video/x-raw !`.");
    void* address = map.data; // The unmap may clear `map`.
    gst_memory_unmap(memory, &map);
    return address;
}

/// Waits for CUDA's writes, and before a write also for its reads of a recycled buffer. Those are
/// on the memory's stream. An output has none if its readers did not say which they use.
void wait_for_cuda(GstMemory* memory, Use use)
{
    device_address(memory, use);
    if (use == Use::write && !library().gst_cuda_memory_get_stream(memory))
        in_context_of(memory, library().cuCtxSynchronize);
    else
        library().gst_cuda_memory_sync(memory);
}

/// Null if the memory cannot be exported.
StorageRef imported_storage(Context& context, GstMemory* memory)
{
    return attached_storage(context, memory, [&]() -> StorageRef {
        int exported = -1;
        if (!library().gst_cuda_memory_export(memory, &exported))
            return nullptr;
        // The driver takes over an imported descriptor, and closes it when it frees the buffer.
        const int own = fcntl(exported, F_DUPFD_CLOEXEC, 0);
        if (own < 0)
            return nullptr;
        StorageRef storage =
            import_descriptor(context, HandleType::opaque_fd, own, memory->maxsize, nullptr);
        if (!storage)
            close(own);
        return storage;
    });
}

/// Null if CUDA cannot allocate such frames. `stream` may be null.
Owned<GstBufferPool> exportable_pool(GstObject* context, GstCaps* caps, cuda::Stream* stream)
{
    if (!context)
        return nullptr;
    Owned<GstBufferPool> pool(library().gst_cuda_buffer_pool_new(context));
    GstStructure* config = gst_buffer_pool_get_config(pool.get());
    gst_buffer_pool_config_set_params(config, caps, 0, 0, 0);
    gst_buffer_pool_config_add_option(config, GST_BUFFER_POOL_OPTION_VIDEO_META);
    library().gst_buffer_pool_config_set_cuda_alloc_method(config, cuda::exportable_allocation);
    if (stream)
        library().gst_buffer_pool_config_set_cuda_stream(config, stream);
    return gst_buffer_pool_set_config(pool.get(), config) ? std::move(pool) : nullptr;
}

/// The stream of the pool that downstream proposes, which is the one that it reads on.
OwnedStream proposed_stream(GstQuery* query, const GstObject* context)
{
    GstBufferPool* proposed = nullptr;
    if (gst_query_get_n_allocation_pools(query) > 0)
        gst_query_parse_nth_allocation_pool(query, 0, &proposed, nullptr, nullptr, nullptr);
    const Owned<GstBufferPool> pool(proposed);
    if (!pool)
        return nullptr;
    const Owned<GstStructure> config(gst_buffer_pool_get_config(proposed));
    OwnedStream stream(library().gst_buffer_pool_config_get_cuda_stream(config.get()));
    return stream && stream->context == context ? std::move(stream) : nullptr;
}

/// An element's exportable buffers for copies of other CUDA memory, whatever its layout.
class Staging {
public:
    /// A buffer with the same bytes, or null if there is no room for one.
    Owned<GstBuffer> copy(GstMemory* source)
    {
        GstBuffer* acquired = nullptr;
        if (const ActivePool& pool = pool_for(source))
            gst_buffer_pool_acquire_buffer(pool.get(), &acquired, nullptr);
        Owned<GstBuffer> buffer(acquired);
        if (!buffer)
            return nullptr;

        const void* from = device_address(source, Use::read);
        void* to = device_address(gst_buffer_peek_memory(acquired, 0), Use::write);
        // On the source's stream, the copy comes after whatever writes the source.
        cuda::Stream* stream = library().gst_cuda_memory_get_stream(source);
        void* handle = library().gst_cuda_stream_get_handle(stream);
        in_context_of(source, [&] {
            const int status = library().cuMemcpyDtoDAsync_v2(to, from, source->size, handle);
            return status != 0 ? status : library().cuStreamSynchronize(handle);
        });
        return buffer;
    }

private:
    static constexpr int row_pixels = 16384;
    static constexpr std::size_t row_bytes = 4 * std::size_t{row_pixels};
    static constexpr std::uint64_t patience = 256; // Copies, after which an idle pool is freed.

    struct Entry {
        ActivePool pool;
        std::uint64_t last_copy = 0;
    };

    const ActivePool& pool_for(GstMemory* source)
    {
        ++copies_;
        std::erase_if(pools_,
                      [&](const auto& each) { return copies_ - each.second.last_copy > patience; });
        const int rows = int((source->size + row_bytes - 1) / row_bytes);
        Entry& entry = pools_[{context_of(source), rows}];
        entry.last_copy = copies_;
        if (!entry.pool) {
            const Owned<GstCaps> caps(gst_caps_new_simple("video/x-raw", "format", G_TYPE_STRING,
                                                          "RGBA", "width", G_TYPE_INT, row_pixels,
                                                          "height", G_TYPE_INT, rows, nullptr));
            entry.pool = activate(exportable_pool(context_of(source), caps.get(), nullptr));
        }
        return entry.pool;
    }

    std::map<std::pair<const GstObject*, int>, Entry> pools_;
    std::uint64_t copies_ = 0;
};

class CudaMemory final : public MemoryKind {
public:
    CudaMemory()
        : MemoryKind(
              {.name = "CUDA memory", .feature = "memory:CUDAMemory", .fits_plain_caps = false})
    {
    }

    // A decoder takes CUDA memory whenever it is offered, even from another GPU.
    bool is_offered(const MemoryUser& user) const override
    {
        const std::optional<cuda::Device> device = cuda::device_of(*user.context);
        if (!device || device->is_only_one)
            return device.has_value();
        return std::ranges::none_of(std::array{GST_PAD_SINK, GST_PAD_SRC}, [&](auto direction) {
            const Owned<GstObject> context = cuda::context_beside(user.element, direction);
            return context && cuda::device_index(context.get()) != device->index;
        });
    }

    bool from_plain_fields(GstStructure* fields) const override
    {
        static const GstStructure* const supported =
            gst_structure_from_string(cuda_formats, nullptr);
        const Owned<GstStructure> both(gst_structure_intersect(fields, supported));
        if (both)
            gst_structure_set_value(fields, "format",
                                    gst_structure_get_value(both.get(), "format"));
        return both != nullptr;
    }

    bool recognises(GstMemory* memory) const override
    {
        return gst_memory_is_type(memory, cuda::memory_type);
    }

    ImportedMemory import(MemoryUser& user, GstBuffer* buffer, guint index, Use use) const override
    {
        GstMemory* memory = gst_buffer_peek_memory(buffer, index);
        const std::optional<cuda::Device> device = cuda::device_of(*user.context);
        if (!device || device->index != cuda::device_index(context_of(memory)))
            return {.reason = "the OpenCL device cannot share that GPU's memory"};

        StorageRef storage = imported_storage(*user.context, memory);
        if (!storage)
            return use == Use::read ? import_copy(user, memory) : refusal;
        wait_for_cuda(memory, use);
        if (use == Use::read)
            storage = borrowed(std::move(storage), another_reference(buffer));
        return {.storage = std::move(storage),
                .offset = std::int64_t(memory->offset),
                .reason = "the device imports it"};
    }

    Owned<GstBufferPool> pool_to_propose(const MemoryUser& user, GstCaps* caps) const override
    {
        return is_offered(user)
                   ? exportable_pool(find_context(user, GST_PAD_SINK).get(), caps, nullptr)
                   : nullptr;
    }

    // The pool is on downstream's own GstCudaContext, or an encoder would copy through the host.
    ActivePool export_pool(MemoryUser& user, GstQuery* query, bool /*is_named*/) const override
    {
        GstCaps* caps = nullptr;
        gst_query_parse_allocation(query, &caps, nullptr);
        const Owned<GstObject> context = find_context(user, GST_PAD_SRC);
        OwnedStream stream = context ? proposed_stream(query, context.get()) : nullptr;
        // With no CUDA element downstream, only an application can read, and on the memory's
        // stream.
        if (context && !stream && !cuda::context_beside(user.element, GST_PAD_SRC))
            stream.reset(library().gst_cuda_stream_new(context.get()));
        ActivePool pool = activate(exportable_pool(context.get(), caps, stream.get()));
        if (!pool)
            throw Error(Error::Kind::format,
                        "These frames cannot be allocated in CUDA memory. Free some of the GPU's "
                        "memory, or ask for another format or for system memory.");
        return pool;
    }

private:
    static inline const ImportedMemory refusal{.reason = "the OpenCL driver did not import it"};

    static Owned<GstObject> find_context(const MemoryUser& user, GstPadDirection first)
    {
        const std::optional<cuda::Device> device = cuda::device_of(*user.context);
        return device ? cuda::find_context(user.element, first, device->index) : nullptr;
    }

    ImportedMemory import_copy(MemoryUser& user, GstMemory* memory) const
    {
        std::any& state = user.state[this];
        if (!state.has_value())
            state = Staging();
        Owned<GstBuffer> copy = std::any_cast<Staging&>(state).copy(memory);
        StorageRef storage =
            copy ? imported_storage(*user.context, gst_buffer_peek_memory(copy.get(), 0)) : nullptr;
        if (!storage)
            return refusal;
        ++user.context->counters().device_copies;
        return {.storage = borrowed(std::move(storage), std::move(copy)),
                .route = Route::copied_on_device,
                .reason = "it is not from our pool, and cannot be exported"};
    }
};

} // namespace

const MemoryKind& cuda_memory()
{
    static const CudaMemory kind;
    return kind;
}

} // namespace ocl
