#include "memory/attached.hpp"

#include "memory/memory.hpp"

#include <map>

namespace ocl {
namespace {

/// The branches of a tee may import one memory at once, and in different contexts.
struct Attachments {
    std::mutex mutex;
    std::map<const Context*, StorageRef> storage;

    static GQuark key()
    {
        static const GQuark quark = g_quark_from_static_string("GstOclAttachments");
        return quark;
    }

    static Attachments* find(GstMemory* memory)
    {
        return static_cast<Attachments*>(gst_mini_object_get_qdata(GST_MINI_OBJECT(memory), key()));
    }

    static Attachments& of(GstMemory* memory)
    {
        static std::mutex creation;
        const std::scoped_lock lock(creation);
        if (!find(memory))
            gst_mini_object_set_qdata(GST_MINI_OBJECT(memory), key(), new Attachments,
                                      [](gpointer own) { delete static_cast<Attachments*>(own); });
        return *find(memory);
    }
};

} // namespace

StorageRef attached_storage(Context& context, GstMemory* memory,
                            const std::function<StorageRef()>& import)
{
    Attachments& attachments = Attachments::of(memory);
    const std::scoped_lock lock(attachments.mutex);
    StorageRef& storage = attachments.storage[&context];
    if (!storage)
        storage = import();
    return storage;
}

StorageRef storage_in(Context& context, GstMemory* memory)
{
    if (StorageRef own = storage_of(memory))
        return &own->context() == &context ? own : nullptr;
    return Attachments::find(memory) ? attached_storage(context, memory, [] { return nullptr; })
                                     : nullptr;
}

StorageRef borrowed(StorageRef storage, Owned<GstBuffer> buffer)
{
    Storage* const same = storage.get();
    return {same, [storage = std::move(storage), buffer = std::move(buffer)](Storage*) {
                storage->wait_until_unused();
            }};
}

} // namespace ocl
