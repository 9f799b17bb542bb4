// The kinds of memory that frames come and go in. Each is one file, and one row of the table in
// kinds.cpp. A kind has no state of its own, so all of this is thread-safe.
#pragma once

#include "base/handles.hpp"
#include "device/context.hpp"

#include <gst/video/video.h>

#include <any>
#include <map>

namespace ocl {

class MemoryKind;

/// An element as the kinds see it. For one thread at a time.
struct MemoryUser {
    GstElement* element; // Null for an application.
    std::shared_ptr<Context> context;

    /// Posts an error that cannot be thrown, such as that of a pool which upstream uses.
    void (*report)(GstElement*, const Error&) = nullptr;

    /// What each kind keeps for this element from one frame to the next.
    std::map<const MemoryKind*, std::any> state = {};
};

/// How an input's bytes reach the kernels.
enum class Route {
    in_place,
    pinned, // Upstream wrote to our pinned memory, which is uploaded.
    copied_on_device,
    copied, // By the host, to memory of ours.
};

/// One GstMemory as kernels can use it, or with null storage a refusal.
struct ImportedMemory {
    StorageRef storage = nullptr;
    std::int64_t offset = 0; // Of the memory's first byte in the storage.
    Route route = Route::in_place;
    const char* reason;      // For the log, where it follows "because".
    bool is_borrowed = true; // Whether upstream would have to wait to fill this memory again.
};

/// A pool that is deactivated when its last owner lets go.
using ActivePool = std::shared_ptr<GstBufferPool>;

/// Null if the pool will not start.
ActivePool activate(Owned<GstBufferPool> pool);

class MemoryKind {
public:
    struct Description {
        const char* name; // For the log.
        const char* feature;
        bool fits_plain_caps = true;     // Whether it may be passed on as plain `video/x-raw`.
        bool is_named_on_outputs = true; // Whether a source pad offers its feature.
    };

    explicit MemoryKind(Description description) : about(description) {}
    virtual ~MemoryKind() = default;

    const Description about;

    /// Whether caps may name this kind on the user's device. Its memory is imported either way.
    virtual bool is_offered(const MemoryUser& /*user*/) const { return true; }

    /// Rewrites the fields of plain video caps as this kind's caps have them. False if it cannot
    /// hold any such frame. It makes the pad templates too, so it must not call a driver.
    virtual bool from_plain_fields(GstStructure* /*fields*/) const { return true; }

    /// The reverse.
    virtual void to_plain_fields(GstStructure* /*fields*/) const {}

    /// Whether the memory is of this kind, whatever the caps say.
    virtual bool recognises(GstMemory* memory) const = 0;

    /// One memory of the buffer, which this kind recognises. The other API's work on it has ended
    /// when this returns. After a refusal later kinds are asked, and then the host copies the
    /// frame.
    virtual ImportedMemory import(MemoryUser& user, GstBuffer* buffer, guint index,
                                  Use use) const = 0;

    /// The pool to propose upstream under this kind's caps, or null for none.
    virtual Owned<GstBufferPool> pool_to_propose(const MemoryUser& user, GstCaps* caps) const = 0;

    /// A pool of this kind's memory for kernels to fill, or null to use our own memory. `query` is
    /// downstream's answer to the allocation query. It is asked under this kind's caps, when
    /// `is_named` is set and it throws if it cannot serve, and under plain caps.
    virtual ActivePool export_pool(MemoryUser& /*user*/, GstQuery* /*query*/,
                                   bool /*is_named*/) const
    {
        return nullptr;
    }
};

const MemoryKind& opencl_memory();
const MemoryKind& cuda_memory();
const MemoryKind& dma_buf_memory();
const MemoryKind& system_memory();

/// In order of preference. System memory is last, and recognises any memory that can be mapped.
std::span<const MemoryKind* const> memory_kinds();

/// The kind that a structure of the caps names. System memory if it names no other.
const MemoryKind& kind_named_by(const GstCaps* caps, guint index = 0);

/// The first kind that recognises the memory.
const MemoryKind& kind_of(GstMemory* memory);

/// Asks each kind that recognises the memory, until one accepts. A refusal has the first reason.
ImportedMemory import_memory(MemoryUser& user, GstBuffer* buffer, guint index, Use use);

} // namespace ocl
