// A picture in storage: a plain value that says where each plane lies. Copies share the pixels.
#pragma once

#include "device/storage.hpp"

#include <gst/video/video.h>

#include <array>
#include <vector>

namespace ocl {

struct Plane {
    StorageRef storage;
    std::int64_t offset = 0;
    int stride = 0;
};

enum class Field { both, top, bottom };

/// How subsampled chroma is read or written.
enum class Chroma {
    automatic, // `repeat` between frames of the same subsampling and siting, else `smooth`.
    repeat,    // Repeated on reading and averaged on writing: a round trip changes nothing.
    smooth,    // Filtered by its siting.
};

/// Planes 1 and 2 have the size of the chroma, and planes 0 and 3 that of the picture.
constexpr bool is_chroma_plane(int plane) { return plane == 1 || plane == 2; }

struct Frame {
    GstVideoInfo info{}; // The format and colorimetry. Its size and layout are not this frame's.
    int width = 0;
    int height = 0;
    int chroma_height = 0;
    bool interlaced = false;
    Field field = Field::both;
    Chroma chroma = Chroma::automatic;

    /// GStreamer's planes. YUY2 and its kin have a second, which is the first seen as pixel pairs.
    std::array<Plane, 4> planes;

    /// Keeps the pixels from going back to their pool.
    std::shared_ptr<void> owner;

    /// A frame that has info's size and layout. With `interlace-mode=alternate` that is one field,
    /// as a progressive frame of half the height.
    static Frame over(const StorageRef& storage, const GstVideoInfo& info);

    Frame cropped(int x, int y, int crop_width, int crop_height) const;

    /// The two fields of an interlaced frame, each as a frame of its own; else the frame itself.
    std::vector<Frame> fields() const;

    /// The distance between its rows in the whole frame.
    int row_step() const { return field == Field::both ? 1 : 2; }

    int plane_count() const;
    int plane_height(int plane) const { return is_chroma_plane(plane) ? chroma_height : height; }

    /// In the formats of video/packing.hpp, these two count groups of samples as pixels.
    int plane_width(int plane) const;
    int pixel_bytes(int plane) const;
};

/// A field of an input and the same field of the output, or two progressive frames.
struct FieldPair {
    Frame in;
    Frame out;
    int first_row; // In the whole frame,
    int row_step;  // and the distance there between its rows.
};

std::vector<FieldPair> field_pairs(const Frame& in, const Frame& out);

/// By the caps, or in a mixed stream by the buffer.
inline bool is_interlaced(const GstVideoInfo& info, const GstBuffer* buffer)
{
    return info.interlace_mode == GST_VIDEO_INTERLACE_MODE_MIXED
               ? GST_BUFFER_FLAG_IS_SET(buffer, GST_VIDEO_BUFFER_FLAG_INTERLACED)
               : GST_VIDEO_INFO_IS_INTERLACED(&info);
}

/// By the caps where they hold for every frame, else by the buffer.
inline bool is_top_field_first(const GstVideoInfo& info, const GstBuffer* buffer)
{
    const GstVideoFieldOrder order = GST_VIDEO_INFO_FIELD_ORDER(&info);
    return order == GST_VIDEO_FIELD_ORDER_UNKNOWN ||
                   info.interlace_mode == GST_VIDEO_INTERLACE_MODE_MIXED
               ? GST_BUFFER_FLAG_IS_SET(buffer, GST_VIDEO_BUFFER_FLAG_TFF)
               : order == GST_VIDEO_FIELD_ORDER_TOP_FIELD_FIRST;
}

/// The bytes that a kernel may write for a frame. GStreamer's layout of interlaced P010 can be a
/// row of chroma short of that.
std::size_t room_for(const GstVideoInfo& info);

/// The same colours, timing and interlacing, in the default layout of this format and size.
GstVideoInfo with_format(GstVideoInfo info, GstVideoFormat format, int width, int height);

/// The same picture, with every row and plane aligned for vector access.
GstVideoInfo with_aligned_rows(GstVideoInfo info);

} // namespace ocl
