#include "memory/kinds.hpp"

#include <algorithm>
#include <array>

namespace ocl {

std::span<const MemoryKind* const> memory_kinds()
{
    static const std::array table{
        &opencl_memory(),
        &cuda_memory(),
        &dma_buf_memory(),
        &system_memory(),
    };
    return table;
}

ActivePool activate(Owned<GstBufferPool> pool)
{
    if (!pool || !gst_buffer_pool_set_active(pool.get(), TRUE))
        return nullptr;
    return {pool.release(), [](GstBufferPool* unused) {
                gst_buffer_pool_set_active(Owned<GstBufferPool>(unused).get(), FALSE);
            }};
}

const MemoryKind& kind_named_by(const GstCaps* caps, guint index)
{
    const GstCapsFeatures* features = gst_caps_get_features(caps, index);
    if (!gst_caps_features_is_any(features))
        for (const MemoryKind* kind : memory_kinds())
            if (gst_caps_features_contains(features, kind->about.feature))
                return *kind;
    return system_memory();
}

const MemoryKind& kind_of(GstMemory* memory)
{
    return **std::ranges::find_if(memory_kinds(),
                                  [&](const MemoryKind* kind) { return kind->recognises(memory); });
}

ImportedMemory import_memory(MemoryUser& user, GstBuffer* buffer, guint index, Use use)
{
    const char* first_reason = nullptr;
    for (const MemoryKind* kind : memory_kinds()) {
        if (!kind->recognises(gst_buffer_peek_memory(buffer, index)))
            continue;
        ImportedMemory imported = kind->import(user, buffer, index, use);
        if (imported.storage)
            return imported;
        if (!first_reason)
            first_reason = imported.reason;
    }
    return {.reason = first_reason};
}

} // namespace ocl
