// Negotiation: what may stand on the other side of an element, and which of that to choose.
#pragma once

#include "base/handles.hpp"
#include "device/error.hpp"
#include "element/memory_caps.hpp"

#include <gst/video/video.h>

namespace ocl {

/// For either direction. Caps that change nothing come first. `filter` may be null.
Owned<GstCaps> other_side_caps(GstElement* element, GstCaps* caps, Changes changes,
                               GstCaps* filter);

/// Downstream's caps without the colorimetry that it asks for, unless that is HDR and the element
/// cannot make it. A converter upstream would grant such a wish by relabelling HDR as SDR.
Owned<GstCaps> without_colour_wishes(GstCaps* caps, Changes changes);

/// The closest format that has alpha.
const GstVideoFormatInfo* format_with_alpha(const GstVideoFormatInfo& format);

/// Whether downstream names a format with alpha, or leads to one of our mixers.
bool peer_uses_alpha(GstPad* source_pad);

/// The custom query with which peer_uses_alpha() looks for a mixer.
constexpr const char* alpha_query_name = "GstOclUsesAlpha";

/// The fixed caps out of `allowed` that are closest to `wanted`. They keep its display aspect ratio
/// where they can, and those fields of `input` that still hold. They are for system memory unless
/// the peer of `source_pad` names another kind.
Owned<GstCaps> closest_caps(GstPad* source_pad, GstCaps* allowed, const GstVideoInfo& wanted,
                            GstCaps* input);

/// For a stream whose fields come in buffers or planes of their own.
inline Error separate_fields()
{
    return {Error::Kind::format,
            "Separate fields are not supported. "
            "Only ocldeinterlace takes them, and only as `interlace-mode=alternate`."};
}

/// Whether the same bytes mean the same picture.
bool same_pixels(const GstVideoInfo& one, const GstVideoInfo& other);

} // namespace ocl
