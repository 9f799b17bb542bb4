#include "compose/layer.hpp"

#include <algorithm>

namespace ocl {
namespace {

/// The rows of a box that lie in one field.
Rectangle rows_in_field(Rectangle box, int parity)
{
    const int end = (box.y + box.height - parity + 1) >> 1;
    box.y = (box.y - parity + 1) >> 1;
    box.height = end - box.y;
    return box;
}

Frame field_of(Frame frame, int parity)
{
    frame.interlaced = true;
    const std::vector<Frame> fields = frame.fields();
    return fields[std::min<std::size_t>(parity, fields.size() - 1)];
}

} // namespace

Layer in_field(Layer layer, int parity)
{
    const int own = (parity + layer.crop.y - layer.place.y) & 1;
    if (layer.mask && layer.mask->height == layer.picture.height)
        layer.mask = field_of(*layer.mask, own);
    layer.place = rows_in_field(layer.place, parity);
    if (layer.crop.height > 1) {
        layer.picture = field_of(layer.picture, own);
        layer.crop = rows_in_field(layer.crop, own);
    }
    return layer;
}

Rectangle region_around(std::span<const Layer> layers, const Rectangle& frame)
{
    int left = frame.width;
    int top = frame.height;
    int right = 0;
    int bottom = 0;
    for (const Layer& layer : layers) {
        const Rectangle box = layer.place.within(frame);
        if (box.is_empty())
            continue;
        left = std::min(left, GST_ROUND_DOWN_N(box.x, region_grain));
        top = std::min(top, GST_ROUND_DOWN_N(box.y, region_grain));
        right = std::max(right, GST_ROUND_UP_N(box.x + box.width, region_grain));
        bottom = std::max(bottom, GST_ROUND_UP_N(box.y + box.height, region_grain));
    }
    return Rectangle{left, top, right - left, bottom - top}.within(frame);
}

} // namespace ocl
