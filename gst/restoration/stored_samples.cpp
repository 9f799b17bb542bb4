#include "restoration/stored_samples.hpp"

#include <algorithm>
#include <cmath>

namespace ocl {

OCL_MIRROR(StoredRows, "restoration/stored_samples", stored_rows, offset, stride);
OCL_MIRROR(SampleCoding, "restoration/stored_samples", sample_coding, levels_per_code, top_value,
           shift);

namespace {

int sample_bytes(const Frame& frame) { return frame.info.finfo->depth[0] > 8 ? 2 : 1; }

} // namespace

StoredRows::StoredRows(const Frame& frame)
{
    for (guint plane = 0; plane < frame.info.finfo->n_planes; ++plane) {
        offset[plane] = std::uint32_t(frame.planes[plane].offset);
        stride[plane] = frame.planes[plane].stride;
    }
}

SampleCoding::SampleCoding(const Frame& frame)
{
    const GstVideoFormatInfo format = corrected_info(frame.info.finfo->format);
    top_value = (1 << format.depth[0]) - 1;
    shift = int(format.shift[0]);
    levels_per_code = std::ldexp(1.0F, 8 - shift - int(format.depth[0]));
}

Frame in_one_buffer(Recorder& run, const Frame& frame)
{
    // A crop can start in the middle of one of YUY2's pairs of pixels.
    const bool splits_pair =
        has_packed_chroma(*frame.info.finfo) && frame.planes[0].offset != frame.planes[1].offset;
    if (!splits_pair &&
        std::all_of(frame.planes.begin(), frame.planes.begin() + frame.plane_count(),
                    [&](const Plane& plane) { return plane.storage == buffer_of(frame); }))
        return frame;

    Frame copy =
        run.scratch(with_format(frame.info, frame.info.finfo->format, frame.width, frame.height));
    copy.interlaced = frame.interlaced;
    run.copy(frame, copy);
    return copy;
}

int samples_in_row(const Frame& frame, int plane)
{
    const int view = has_packed_chroma(*frame.info.finfo) ? 1 : plane;
    return frame.plane_width(view) * frame.pixel_bytes(view) / sample_bytes(frame);
}

bool allow_vectors(const Recorder& run, std::initializer_list<const Frame*> frames)
{
    return run.traits().is_cpu || std::ranges::all_of(frames, [&](const Frame* frame) {
               const int bytes = run.traits().lanes * sample_bytes(*frame);
               return std::ranges::all_of(frame->planes, [&](const Plane& plane) {
                   return plane.offset % bytes == 0 && plane.stride % bytes == 0;
               });
           });
}

Kernel for_samples_of(const Frame& frame, Kernel kernel)
{
    const GstVideoFormatInfo format = corrected_info(frame.info.finfo->format);
    const GstVideoFormat wide = GST_VIDEO_FORMAT_INFO_IS_LE(&format) ? GST_VIDEO_FORMAT_GRAY16_LE
                                                                     : GST_VIDEO_FORMAT_GRAY16_BE;
    kernel.formats = {
        {"sample", KernelFormat(sample_bytes(frame) == 1 ? GST_VIDEO_FORMAT_GRAY8 : wide)}};
    return kernel;
}

} // namespace ocl
