// Any memory that the host can map. A device that shares the host's memory reads the mapping.
#include "memory/buffer_map.hpp"
#include "memory/kinds.hpp"

namespace ocl {
namespace {

class SystemMemory final : public MemoryKind {
public:
    SystemMemory() : MemoryKind({"system memory", GST_CAPS_FEATURE_MEMORY_SYSTEM_MEMORY}) {}

    bool recognises(GstMemory* /*memory*/) const override { return true; }

    ImportedMemory import(MemoryUser& user, GstBuffer* buffer, guint index, Use use) const override
    {
        const Traits& traits = user.context->traits();
        if (!traits.wraps_memory || use == Use::write)
            return {.reason = "it is not from our pool, and the device reads only its own memory"};
        // The mapping of another device's memory is not safe for a GPU to use.
        if (!traits.is_cpu &&
            !gst_memory_is_type(gst_buffer_peek_memory(buffer, index), GST_ALLOCATOR_SYSMEM))
            return {.reason = "it is not ordinary memory"};

        auto map = std::make_shared<BufferMap>(buffer, index, 1);
        // This widens the bytes within their pages, and no kernel reads what it adds.
        const std::size_t unit = traits.wrap_alignment();
        const std::span<std::byte> bytes = map->bytes();
        const auto lead = std::int64_t(reinterpret_cast<std::uintptr_t>(bytes.data()) % unit);
        const std::size_t size = GST_ROUND_UP_N(bytes.size() + lead, unit);
        StorageRef storage = user.context->wrap({bytes.data() - lead, size}, std::move(map));
        if (!storage)
            return {.reason = "the device cannot wrap these bytes"};
        return {.storage = std::move(storage),
                .offset = lead,
                .reason = "the device reads the host's mapping"};
    }

    /// Ours can be mapped too, and saves a copy.
    Owned<GstBufferPool> pool_to_propose(const MemoryUser& user, GstCaps* caps) const override
    {
        return opencl_memory().pool_to_propose(user, caps);
    }
};

} // namespace

const MemoryKind& system_memory()
{
    static const SystemMemory kind;
    return kind;
}

} // namespace ocl
