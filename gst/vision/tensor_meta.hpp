// GstOclTensorMeta, whose fields docs/elements/ocltensor.md describes.
#pragma once

#include "device/storage.hpp"
#include "vision/regions.hpp"

#include <array>

namespace ocl {

/// One picture in a tensor.
struct TensorItem {
    Region source;      // What it shows of the frame,
    Rectangle position; // and where. The rest is padding.
};

struct Tensor {
    StorageRef values; // Null if there are no items.
    std::array<int, 4> shape;
    const char* layout;
    const char* type;
    std::vector<TensorItem> items;
};

/// Call it when the plugin loads, so that applications can ask any buffer for the meta.
void register_tensor_meta();

/// Replaces the meta of `frame`, which is writable.
void attach_tensor(GstBuffer* frame, const Tensor& tensor);

} // namespace ocl
