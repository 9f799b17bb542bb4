// Our own memory, which is storage already.
#include "gst/ocl/gstocl.h"
#include "memory/kinds.hpp"
#include "memory/memory.hpp"
#include "memory/pool.hpp"

namespace ocl {
namespace {

class OpenclMemory final : public MemoryKind {
public:
    OpenclMemory() : MemoryKind({"OpenCL memory", GST_CAPS_FEATURE_MEMORY_OPENCL}) {}

    bool recognises(GstMemory* memory) const override { return storage_of(memory) != nullptr; }

    ImportedMemory import(MemoryUser& user, GstBuffer* buffer, guint index,
                          Use /*use*/) const override
    {
        GstMemory* memory = gst_buffer_peek_memory(buffer, index);
        StorageRef storage = storage_of(memory);
        if (&storage->context() != user.context.get())
            return {.reason = "it belongs to another OpenCL context"};

        const bool is_from_host = storage->is_from_host();
        const bool is_uploaded = is_from_host && !storage->is_stored_once();
        return {.storage = std::move(storage),
                .offset = std::int64_t(memory->offset),
                .route = is_uploaded ? Route::pinned : Route::in_place,
                .reason = is_uploaded ? "upstream filled our pool on the host"
                                      : "the device has it already",
                .is_borrowed = is_from_host};
    }

    Owned<GstBufferPool> pool_to_propose(const MemoryUser& user, GstCaps* caps) const override
    {
        return new_pool(user.element, user.context, caps, user.report);
    }
};

} // namespace

const MemoryKind& opencl_memory()
{
    static const OpenclMemory kind;
    return kind;
}

} // namespace ocl
