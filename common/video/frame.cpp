#include "video/frame.hpp"

#include "video/format.hpp"
#include "video/packing.hpp"

#include <algorithm>

namespace ocl {

Frame Frame::over(const StorageRef& storage, const GstVideoInfo& info)
{
    Frame frame;
    frame.info = info;
    if (info.interlace_mode == GST_VIDEO_INTERLACE_MODE_ALTERNATE) {
        frame.info.height = GST_VIDEO_INFO_FIELD_HEIGHT(&info);
        frame.info.interlace_mode = GST_VIDEO_INTERLACE_MODE_PROGRESSIVE;
    }
    frame.width = info.width;
    frame.height = frame.info.height;
    frame.interlaced = GST_VIDEO_INFO_IS_INTERLACED(&frame.info);
    frame.chroma_height = GST_VIDEO_INFO_COMP_HEIGHT(&info, 1);
    // Kernels write the same number of chroma rows to both fields of 4:2:0. See room_for().
    if (frame.interlaced && info.finfo->h_sub[1] != 0)
        frame.chroma_height = GST_ROUND_UP_2(frame.chroma_height);
    for (int index = 0; index < frame.plane_count(); ++index) {
        const int stored = std::min(index, int(info.finfo->n_planes) - 1);
        frame.planes[index] = {storage, std::int64_t(info.offset[stored]), info.stride[stored]};
    }
    return frame;
}

Frame Frame::cropped(int x, int y, int crop_width, int crop_height) const
{
    if (crop_width == width && crop_height == height)
        return *this;

    const int halved_x = int(info.finfo->w_sub[1]);
    const int halved_y = int(info.finfo->h_sub[1]);
    Frame part = *this;
    part.width = crop_width;
    part.height = crop_height;
    // A bottom field may be a row of chroma short.
    const int chroma_y = std::clamp(chroma_height - 1, 0, y >> halved_y);
    part.chroma_height =
        std::min(GST_VIDEO_SUB_SCALE(halved_y, crop_height), chroma_height - chroma_y);
    for (int index = 0; index < plane_count(); ++index) {
        const std::int64_t column = is_chroma_plane(index) ? x >> halved_x : x;
        const std::int64_t row = is_chroma_plane(index) ? chroma_y : y;
        part.planes[index].offset += row * planes[index].stride + column * pixel_bytes(index);
    }
    return part;
}

std::vector<Frame> Frame::fields() const
{
    if (!interlaced || height == 1)
        return {*this};

    std::vector<Frame> both(2, *this);
    for (const int parity : {0, 1}) {
        Frame& half = both[parity];
        half.interlaced = false;
        half.field = parity == 0 ? Field::top : Field::bottom;
        half.height = (height + 1 - parity) / 2;
        half.chroma_height = std::max(1, (chroma_height + 1 - parity) / 2);
        for (int index = 0; index < plane_count(); ++index) {
            if (plane_height(index) > 1)
                half.planes[index].offset += std::int64_t{parity} * planes[index].stride;
            half.planes[index].stride *= 2;
        }
    }
    return both;
}

int Frame::plane_count() const
{
    return has_packed_chroma(*info.finfo) ? 2 : int(info.finfo->n_planes);
}

int Frame::plane_width(int plane) const
{
    if (const std::optional<Packing> packing = packing_of(*info.finfo)) {
        const int pixels = plane == 0 ? packing->group_pixels : packing->chroma_group_pixels;
        return (width + pixels - 1) / pixels;
    }
    return is_chroma_plane(plane) ? GST_VIDEO_FORMAT_INFO_SCALE_WIDTH(info.finfo, 1, width) : width;
}

int Frame::pixel_bytes(int plane) const
{
    const std::optional<Packing> packing = packing_of(*info.finfo);
    return packing ? packing->group_bytes
                   : info.finfo->pixel_stride[is_chroma_plane(plane) ? 1 : 0];
}

std::vector<FieldPair> field_pairs(const Frame& in, const Frame& out)
{
    const std::vector<Frame> sources = in.fields();
    std::vector<Frame> targets = out.fields();
    const int count = int(targets.size());
    std::vector<FieldPair> pairs;
    pairs.reserve(count);
    // Only a frame one row high, on either side, has fewer fields than the other.
    for (int field = 0; field < count; ++field)
        pairs.push_back({field == 0 ? sources.front() : sources.back(), std::move(targets[field]),
                         field, count});
    return pairs;
}

std::size_t room_for(const GstVideoInfo& info)
{
    const int last = int(info.finfo->n_planes) - 1;
    const int rows = Frame::over(nullptr, info).plane_height(last);
    return std::max(info.size, info.offset[last] + gsize(info.stride[last]) * rows);
}

GstVideoInfo with_format(GstVideoInfo info, GstVideoFormat format, int width, int height)
{
    GstVideoInfo layout;
    gst_video_info_set_interlaced_format(&layout, format, info.interlace_mode, width, height);
    info.finfo = layout.finfo;
    info.width = width;
    info.height = height;
    info.size = layout.size;
    std::ranges::copy(layout.offset, info.offset);
    std::ranges::copy(layout.stride, info.stride);
    return info;
}

GstVideoInfo with_aligned_rows(GstVideoInfo info)
{
    constexpr int alignment = 64;
    const Frame shape = Frame::over(nullptr, info);
    info.size = 0;
    for (guint plane = 0; plane < info.finfo->n_planes; ++plane) {
        info.stride[plane] = GST_ROUND_UP_N(info.stride[plane], alignment);
        info.offset[plane] = info.size;
        info.size += gsize(info.stride[plane]) * shape.plane_height(int(plane));
    }
    return info;
}

} // namespace ocl
