// CL images as views of a frame's planes. A plane of four samples a pixel is a CL_RGBA image; any
// other is a CL_R image with a texel for each sample, since not every device has two-channel ones.
// For one thread at a time.
#pragma once

#include "device/queues.hpp"
#include "video/frame.hpp"

#include <map>

namespace ocl {

class Images {
public:
    Images(Context& context, Queues& queues);

    /// Whether the device has the image formats and sizes that `frame` needs.
    bool can_view(const Frame& frame) const;

    /// Queues a copy of the plane into an image, which is valid until recycle(). The plane's
    /// storage must have been prepared for reading, and `waits` is what that gave.
    const cl::Image2D& view(const Frame& frame, int plane, const WaitList& waits);

    /// Lets later views reuse the images.
    void recycle() { in_use_.clear(); }

private:
    struct Shape {
        cl_channel_order order;
        cl_channel_type type;
        std::size_t width, height, row_bytes;
        auto operator<=>(const Shape&) const = default;
    };
    struct View {
        cl::Image2D image;
        cl::Buffer packed_rows;
    };

    static Shape shape_of(const Frame& frame, int plane);

    Context& context_;
    Queues& queues_;
    std::vector<cl::ImageFormat> formats_;
    std::map<std::pair<Shape, int>, View> views_;
    std::map<Shape, int> in_use_;
};

} // namespace ocl
