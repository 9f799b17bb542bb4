#include "memory/import.hpp"

#include "base/handles.hpp"
#include "memory/memory.hpp"
#include "memory/row_copy.hpp"
#include "video/format.hpp"
#include "video/packing.hpp"

#include <algorithm>
#include <utility>

namespace ocl {
namespace {

/// A read map of some of a buffer's memories. It keeps the buffer out of its pool.
class BufferMap {
public:
    BufferMap(GstBuffer* buffer, guint first, guint count) : buffer_(another_reference(buffer))
    {
        if (!gst_buffer_map_range(buffer, first, int(count), &map_, GST_MAP_READ))
            throw Error(Error::Kind::format, "A frame's memory cannot be read. Ask upstream for "
                                             "system memory, with `! video/x-raw !`.");
    }
    BufferMap(const BufferMap&) = delete;
    BufferMap& operator=(const BufferMap&) = delete;
    ~BufferMap() { gst_buffer_unmap(buffer_.get(), &map_); }

    std::span<std::byte> bytes() const
    {
        return {reinterpret_cast<std::byte*>(map_.data), map_.size};
    }

private:
    Owned<GstBuffer> buffer_;
    GstMapInfo map_{};
};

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
        if (meta->format != info.finfo->format || meta->n_planes != info.finfo->n_planes ||
            meta->width == 0 || meta->height == 0 ||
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
    if (info.interlace_mode == GST_VIDEO_INTERLACE_MODE_MIXED)
        frame.interlaced = GST_BUFFER_FLAG_IS_SET(buffer, GST_VIDEO_BUFFER_FLAG_INTERLACED);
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

/// Points the planes at storage, if that needs no copy.
std::optional<Imported> use_in_place(Context& context, GstBuffer* buffer, const Frame& shape)
{
    Imported result{shape, false};
    guint previous = G_MAXUINT;
    StorageRef storage;
    std::int64_t base = 0;
    for (int index = 0; index < shape.plane_count(); ++index) {
        const Location location = locate(buffer, shape, index);
        if (location.count != 1)
            return std::nullopt;
        if (std::exchange(previous, location.first) != location.first) {
            GstMemory* memory = gst_buffer_peek_memory(buffer, location.first);
            storage = storage_of(memory);
            if (storage && &storage->context() == &context) {
                base = std::int64_t(memory->offset);
                result.reads_host |= storage->is_from_host();
            } else if (context.traits().shares_memory) {
                auto map = std::make_shared<BufferMap>(buffer, location.first, 1);
                // Offsets are checked for alignment below, so the bytes start at a whole word.
                const std::span<std::byte> bytes = map->bytes();
                base = std::int64_t(reinterpret_cast<std::uintptr_t>(bytes.data()) % 4);
                storage = context.wrap({bytes.data() - base, bytes.size() + base}, std::move(map));
                result.reads_host = true;
            } else {
                storage = nullptr;
            }
        }
        if (!storage)
            return std::nullopt;
        result.frame.planes[index].storage = storage;
        result.frame.planes[index].offset = base + location.offset;
    }
    if (!is_aligned(result.frame, 1))
        return std::nullopt;
    result.frame.owner = another_reference(buffer);
    return result;
}

Imported copy_to_storage(Context& context, GstBuffer* buffer, const Frame& shape)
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
    return {frame, true};
}

/// The part of a whole frame that the buffer shows.
Frame visible_part(const Frame& frame, GstBuffer* buffer, const GstVideoInfo& info)
{
    const GstVideoCropMeta* crop = gst_buffer_get_video_crop_meta(buffer);
    const bool is_cropped = crop && crop->width > 0 && crop->height > 0;
    const std::int64_t x = is_cropped ? crop->x : 0;
    const std::int64_t y = is_cropped ? crop->y : 0;
    const std::int64_t width = is_cropped ? crop->width : info.width;
    const std::int64_t height = is_cropped ? crop->height : info.height;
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

Imported import_frame(Context& context, GstBuffer* buffer, const GstVideoInfo& info)
{
    const Frame shape =
        packing_of(*info.finfo) ? whole_frame(buffer, info) : describe_frame(buffer, info);
    if (std::optional<Imported> imported = use_in_place(context, buffer, shape))
        return std::move(*imported);
    return copy_to_storage(context, buffer, shape);
}

} // namespace ocl
