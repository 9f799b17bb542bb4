#include "memory/import.hpp"

#include "memory/buffer_map.hpp"
#include "memory/drm_formats.hpp"
#include "memory/row_copy.hpp"
#include "video/format.hpp"
#include "video/packing.hpp"

#include <algorithm>
#include <tuple>
#include <utility>

namespace ocl {
namespace {

[[noreturn]] void drop(const std::string& reason)
{
    throw Error(Error::Kind::bad_frame, "A frame was dropped: " + reason + ".");
}

/// The bytes from a plane's lowest address to its highest. Rows may run upwards.
struct Extent {
    std::int64_t start;
    std::int64_t end;
};

Extent extent_of(const Frame& frame, int index)
{
    const Plane& plane = frame.planes[index];
    const std::int64_t last_row =
        plane.offset + std::int64_t{plane.stride} * (frame.plane_height(index) - 1);
    return {std::min(plane.offset, last_row),
            std::max(plane.offset, last_row) +
                std::int64_t{frame.plane_width(index)} * frame.pixel_bytes(index)};
}

/// Whether the planes lie inside the buffer, and chroma clear of the planes after it.
bool has_room(const Frame& frame, gsize size)
{
    for (int index = 1; index < frame.plane_count(); ++index) {
        const auto [start, end] = extent_of(frame, index);
        if (start < 0 || end > std::int64_t(size))
            return false;
        for (int other = 0; other < frame.plane_count(); ++other)
            if (frame.planes[other].offset > start && frame.planes[other].offset < end)
                return false;
    }
    return true;
}

Frame whole_frame(GstBuffer* buffer, GstVideoInfo info)
{
    const gsize size = gst_buffer_get_size(buffer);
    const GstVideoMeta* meta = gst_buffer_get_video_meta(buffer);
    if (!meta && size < info.size)
        drop("it is truncated, at " + std::to_string(size) + " of " + std::to_string(info.size) +
             " bytes");
    if (meta) {
        const bool has_drm_format =
            meta->format != GST_VIDEO_FORMAT_UNKNOWN && meta->format == dma_drm_format();
        if ((meta->format != info.finfo->format && !has_drm_format) ||
            meta->n_planes != info.finfo->n_planes || meta->width == 0 || meta->height == 0 ||
            std::max(meta->width, meta->height) > 4 * largest_side)
            drop("its video meta does not match the caps");
        info.width = int(meta->width);
        info.height = int(meta->height);
        for (guint plane = 0; plane < meta->n_planes; ++plane) {
            info.offset[plane] = std::min(meta->offset[plane], size);
            info.stride[plane] = meta->stride[plane];
        }
    }

    Frame frame = Frame::over(nullptr, info);
    frame.interlaced = is_interlaced(frame.info, buffer);
    // A layout may lack the last chroma row of the second field.
    if (GST_VIDEO_INFO_IS_INTERLACED(&info) && !has_room(frame, meta ? size : info.size))
        frame.chroma_height = GST_VIDEO_INFO_COMP_HEIGHT(&info, 1);
    for (int index = 0; index < frame.plane_count(); ++index) {
        const std::int64_t stride = std::abs(std::int64_t{frame.planes[index].stride});
        if (stride < std::int64_t{frame.plane_width(index)} * frame.pixel_bytes(index) ||
            stride > G_MAXINT / 2)
            drop("its stride of " + std::to_string(stride) + " bytes does not fit its rows");
        const auto [start, end] = extent_of(frame, index);
        if (start < 0 || end > std::int64_t(size))
            drop("it is truncated, at " + std::to_string(size) + " of " + std::to_string(end) +
                 " bytes");
    }
    return frame;
}

/// Which of the buffer's memories hold a plane, and where its first row starts in them.
struct Location {
    guint first = 0;
    guint count = 0;
    std::int64_t offset = 0;
};

Location locate(GstBuffer* buffer, const Frame& frame, int index)
{
    const auto [start, end] = extent_of(frame, index);
    Location location;
    gsize skip = 0;
    gst_buffer_find_memory(buffer, start, end - start, &location.first, &location.count, &skip);
    location.offset = std::int64_t(skip) + frame.planes[index].offset - start;
    return location;
}

/// Points the planes at the storage of the buffer's memories. Where that cannot be done, the route
/// of the result is Route::copied and its frame is not to be used.
Imported import_planes(MemoryUser& user, GstBuffer* buffer, const Frame& shape, Use use)
{
    Imported result{shape, false, &kind_of(gst_buffer_peek_memory(buffer, 0)), {}, nullptr};
    const auto refusal = [&](const char* reason) {
        return Imported{{}, true, result.kind, Route::copied, reason};
    };
    guint previous = G_MAXUINT;
    ImportedMemory memory{};
    for (int index = 0; index < shape.plane_count(); ++index) {
        const Location location = locate(buffer, shape, index);
        if (location.count != 1)
            return refusal("a plane spans several memories");
        if (std::exchange(previous, location.first) != location.first)
            memory = import_memory(user, buffer, location.first, use);
        if (!memory.storage)
            return refusal(memory.reason);
        result.frame.planes[index].storage = memory.storage;
        result.frame.planes[index].offset = memory.offset + location.offset;
        result.is_borrowed |= memory.is_borrowed;
        if (memory.route >= result.route)
            std::tie(result.route, result.reason) = std::pair(memory.route, memory.reason);
    }
    return is_aligned(result.frame, 1) ? result : refusal("its samples are not aligned");
}

Frame copy_to_storage(Context& context, GstBuffer* buffer, const Frame& shape)
{
    // Packed chroma is copied with its luma, in whole pairs of pixels.
    const bool is_packed = has_packed_chroma(*shape.info.finfo);
    const int lead = is_packed ? int(shape.planes[0].offset - shape.planes[1].offset) : 0;
    const int pairs_lead = lead == 0 ? 0 : 2;
    GstVideoInfo info = shape.info;
    gst_video_info_set_interlaced_format(&info, info.finfo->format, info.interlace_mode,
                                         shape.width + pairs_lead, shape.height);
    info = with_aligned_rows(info);

    const Frame fresh = Frame::over(context.allocate(info.size), info);
    Frame frame = shape;
    frame.planes = fresh.planes;
    frame.planes[0].offset += lead;

    const Mapped<std::byte> target(fresh.planes[0].storage);
    for (int index = is_packed ? 1 : 0; index < shape.plane_count(); ++index) {
        Frame source = shape;
        if (lead != 0 && shape.width % 2 == 0)
            source.width += pairs_lead;
        const Location location = locate(buffer, source, index);
        const BufferMap map(buffer, location.first, location.count);
        copy_rows({.from = map.bytes().data() + location.offset,
                   .from_stride = source.planes[index].stride,
                   .to = target.data() + fresh.planes[index].offset,
                   .to_stride = fresh.planes[index].stride,
                   .bytes = source.plane_width(index) * source.pixel_bytes(index),
                   .count = source.plane_height(index)});
    }
    ++context.counters().host_copies;
    return frame;
}

/// The part of a whole frame that the buffer shows.
Frame visible_part(const Frame& frame, GstBuffer* buffer, const GstVideoInfo& info)
{
    const GstVideoCropMeta* crop = gst_buffer_get_video_crop_meta(buffer);
    const bool is_cropped = crop && crop->width > 0 && crop->height > 0;
    // Caps and metas count the rows of both fields, even where a buffer holds one.
    const int halved = int(info.interlace_mode == GST_VIDEO_INTERLACE_MODE_ALTERNATE);
    const std::int64_t x = is_cropped ? crop->x : 0;
    const std::int64_t y = is_cropped ? crop->y >> halved : 0;
    const std::int64_t width = is_cropped ? crop->width : info.width;
    const std::int64_t height =
        ((is_cropped ? std::int64_t{crop->height} : info.height) + halved) >> halved;
    if (x + width > frame.width || y + height > frame.height)
        drop(is_cropped ? "its crop lies outside it" : "its video meta is smaller than the caps");
    return frame.cropped(int(x), int(y), int(width), int(height));
}

} // namespace

Frame describe_frame(GstBuffer* buffer, const GstVideoInfo& info)
{
    return visible_part(whole_frame(buffer, info), buffer, info);
}

Frame working_frame(Recorder& run, const Frame& imported, GstBuffer* buffer,
                    const GstVideoInfo& info)
{
    return packing_of(*info.finfo) ? visible_part(unpack(run, imported), buffer, info) : imported;
}

Imported import_frame(MemoryUser& user, GstBuffer* buffer, const GstVideoInfo& info)
{
    const Frame shape =
        packing_of(*info.finfo) ? whole_frame(buffer, info) : describe_frame(buffer, info);
    Imported imported = import_planes(user, buffer, shape, Use::read);
    if (imported.route == Route::copied)
        imported.frame = copy_to_storage(*user.context, buffer, shape);
    else if (imported.route != Route::copied_on_device)
        imported.frame.owner = another_reference(buffer);
    return imported;
}

Imported import_frame(Context& context, GstBuffer* buffer, const GstVideoInfo& info)
{
    MemoryUser user{nullptr, context.shared_from_this()};
    return import_frame(user, buffer, info);
}

std::optional<Frame> frame_to_fill(MemoryUser& user, GstBuffer* buffer, const GstVideoInfo& info)
{
    Imported imported = import_planes(user, buffer, describe_frame(buffer, info), Use::write);
    return imported.route == Route::in_place ? std::optional(std::move(imported.frame))
                                             : std::nullopt;
}

} // namespace ocl
