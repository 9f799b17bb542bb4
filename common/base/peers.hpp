// Asking an element's neighbours for a GstContext. It sends queries, so hold no lock.
#pragma once

#include "base/handles.hpp"

namespace ocl {

/// The first answer from the peers of the pads of that direction, or null.
inline Owned<GstContext> context_from_peers(GstElement* element, GstPadDirection direction,
                                            const char* type)
{
    const Owned<GstQuery> query(gst_query_new_context(type));
    const auto for_each_pad =
        direction == GST_PAD_SRC ? gst_element_foreach_src_pad : gst_element_foreach_sink_pad;
    for_each_pad(
        element,
        [](GstElement*, GstPad* pad, gpointer asked) -> gboolean {
            return !gst_pad_peer_query(pad, static_cast<GstQuery*>(asked));
        },
        query.get());
    GstContext* shared = nullptr;
    gst_query_parse_context(query.get(), &shared);
    return Owned<GstContext>(shared ? gst_context_ref(shared) : nullptr);
}

} // namespace ocl
