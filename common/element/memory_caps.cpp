#include "element/memory_caps.hpp"

#include "element/element.hpp"
#include "video/format.hpp"

#include <algorithm>

namespace ocl {
namespace {

Kinds all_kinds() { return {memory_kinds().begin(), memory_kinds().end()}; }

Owned<GstCaps> every_format_in(Kinds kinds, GstPadDirection direction)
{
    if (direction == GST_PAD_SRC)
        std::erase_if(kinds,
                      [](const MemoryKind* kind) { return !kind->about.is_named_on_outputs; });
    const auto formats = supported_formats();
    const Owned<GstCaps> plain(gst_video_make_raw_caps(formats.data(), formats.size()));
    gst_caps_set_simple(plain.get(), "width", GST_TYPE_INT_RANGE, 1, largest_side, "height",
                        GST_TYPE_INT_RANGE, 1, largest_side, nullptr);
    return caps_in(kinds, plain.get());
}

} // namespace

Kinds offered_kinds(GstElement* element)
{
    Kinds kinds = all_kinds();
    const MemoryUser user{element, Element::of<Element>(element).link().current()};
    if (user.context)
        std::erase_if(kinds, [&](const MemoryKind* kind) { return !kind->is_offered(user); });
    return kinds;
}

Kinds preferred_kinds(GstPad* source_pad)
{
    const Owned<GstCaps> peer(gst_pad_peer_query_caps(source_pad, nullptr));
    Kinds kinds = offered_kinds(GST_PAD_PARENT(source_pad));
    std::stable_partition(kinds.begin(), kinds.end(), [&](const MemoryKind* kind) {
        return kind == &system_memory() || names(peer.get(), *kind);
    });
    return kinds;
}

bool names(const GstCaps* caps, const MemoryKind& kind)
{
    for (guint index = 0; index < gst_caps_get_size(caps); ++index)
        if (&kind_named_by(caps, index) == &kind)
            return true;
    return false;
}

Owned<GstCaps> with_plain_fields(const GstCaps* caps)
{
    Owned<GstCaps> plain(gst_caps_copy(caps));
    for (guint index = 0; index < gst_caps_get_size(caps); ++index)
        kind_named_by(caps, index).to_plain_fields(gst_caps_get_structure(plain.get(), index));
    return plain;
}

Owned<GstCaps> with_own_fields(const GstCaps* plain)
{
    return caps_in({&kind_named_by(plain)}, plain);
}

Owned<GstCaps> caps_in(const Kinds& kinds, const GstCaps* plain)
{
    GstCaps* caps = gst_caps_new_empty();
    for (const MemoryKind* kind : kinds) {
        for (guint index = 0; index < gst_caps_get_size(plain); ++index) {
            Owned<GstStructure> fields(gst_structure_copy(gst_caps_get_structure(plain, index)));
            // Separate fields have a caps feature of their own, and are taken in system memory.
            const bool is_alternate =
                g_strcmp0(gst_structure_get_string(fields.get(), "interlace-mode"), "alternate") ==
                0;
            const char* feature =
                is_alternate ? GST_CAPS_FEATURE_FORMAT_INTERLACED : kind->about.feature;
            if ((!is_alternate || kind == &system_memory()) &&
                kind->from_plain_fields(fields.get()))
                caps = gst_caps_merge_structure_full(caps, fields.release(),
                                                     gst_caps_features_new(feature, nullptr));
        }
    }
    return Owned<GstCaps>(caps);
}

Owned<GstCaps> filtered(Owned<GstCaps> caps, GstCaps* filter)
{
    if (filter)
        caps.reset(gst_caps_intersect_full(filter, caps.get(), GST_CAPS_INTERSECT_FIRST));
    return caps;
}

Owned<GstCaps> template_caps(GstPadDirection direction, Memory memory)
{
    Kinds kinds = all_kinds();
    std::erase_if(kinds, [&](const MemoryKind* kind) {
        return memory == (kind == &system_memory() ? Memory::device : Memory::system);
    });
    Owned<GstCaps> caps = every_format_in(kinds, direction);
    GST_MINI_OBJECT_FLAG_SET(caps.get(), GST_MINI_OBJECT_FLAG_MAY_BE_LEAKED);
    return caps;
}

Owned<GstCaps> sink_template_caps(Changes changes)
{
    Owned<GstCaps> caps = template_caps(GST_PAD_SINK);
    if (changes.interlacing) {
        const Owned<GstCaps> fields = every_format_in({&system_memory()}, GST_PAD_SINK);
        gst_caps_set_simple(fields.get(), "interlace-mode", G_TYPE_STRING, "alternate", nullptr);
        gst_caps_append(caps.get(), caps_in({&system_memory()}, fields.get()).release());
    }
    return caps;
}

bool answer_with_offered_caps(GstElement* element, GstPadDirection direction, GstQuery* query)
{
    GstCaps* filter = nullptr;
    gst_query_parse_caps(query, &filter);
    gst_query_set_caps_result(
        query, filtered(every_format_in(offered_kinds(element), direction), filter).get());
    return true;
}

} // namespace ocl
