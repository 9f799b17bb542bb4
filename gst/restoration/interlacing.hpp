// What caps and buffers say about fields, and what they say once each field is a frame.
#pragma once

#include "element/frame_context.hpp"

#include <optional>
#include <vector>

namespace ocl {

enum class DeinterlaceMode { automatic, force };
enum class FieldChoice { all, first };
enum class FieldOrder { automatic, top_first, bottom_first };

struct Interlacing {
    DeinterlaceMode mode = DeinterlaceMode::automatic;
    FieldChoice fields = FieldChoice::all;
    FieldOrder order = FieldOrder::automatic;

    /// Whether any frame of this stream may be deinterlaced.
    bool applies_to(const GstVideoInfo& info) const;
    bool applies_to(const GstVideoInfo& info, GstBuffer* frame) const;

    /// The parities of a buffer's fields, in the order that they are shown: 0 for top, 1 for
    /// bottom.
    std::vector<int> parities_in(const FrameContext& frame) const;

    /// Whether a field is the first of its frame, where each comes in a buffer of its own.
    bool comes_first(const GstVideoInfo& info, int parity) const;

    /// The interlace modes and frame rates that may stand opposite these caps, which are those of
    /// the pad with this direction.
    Owned<GstCaps> other_side(const GstCaps* caps, GstPadDirection direction) const;
};

/// Turns the flags and metas of an input into those of the progressive frame number `index` that is
/// made of it. Where every field becomes a frame, `half` says which half of its frame this one
/// takes, 0 or 1, and the time code counts twice as fast.
void relabel_as_progressive(GstBuffer* output, int index, std::optional<int> half);

} // namespace ocl
