// Ownership of GStreamer's reference-counted objects.
#pragma once

#include <gst/gst.h>

#include <memory>

namespace ocl {

struct Release {
    void operator()(GstBuffer* buffer) const { gst_buffer_unref(buffer); }
    void operator()(GstCaps* caps) const { gst_caps_unref(caps); }
    void operator()(GstContext* context) const { gst_context_unref(context); }
    void operator()(GstEvent* event) const { gst_event_unref(event); }
    void operator()(GstMemory* memory) const { gst_memory_unref(memory); }
    void operator()(GstMessage* message) const { gst_message_unref(message); }
    void operator()(GstQuery* query) const { gst_query_unref(query); }
    void operator()(GstSample* sample) const { gst_sample_unref(sample); }
    void operator()(GstStructure* structure) const { gst_structure_free(structure); }
    void operator()(GstTagList* tags) const { gst_tag_list_unref(tags); }
    void operator()(GstClockEntry* id) const { gst_clock_id_unref(id); }
    void operator()(char* text) const { g_free(text); }
    template <class Object> void operator()(Object* object) const { gst_object_unref(object); }
};

/// One reference.
template <class T> using Owned = std::unique_ptr<T, Release>;

inline Owned<GstBuffer> another_reference(GstBuffer* buffer)
{
    return Owned<GstBuffer>(gst_buffer_ref(buffer));
}

/// The buffer itself, or if it is shared a shallow copy.
inline Owned<GstBuffer> writable(Owned<GstBuffer> buffer)
{
    return Owned<GstBuffer>(gst_buffer_make_writable(buffer.release()));
}

/// The outermost bin around `element`, or else the element itself.
inline Owned<GstObject> pipeline_of(GstElement* element)
{
    Owned<GstObject> top(GST_OBJECT(gst_object_ref(element)));
    while (GstObject* parent = gst_object_get_parent(top.get()))
        top.reset(parent);
    return top;
}

} // namespace ocl
