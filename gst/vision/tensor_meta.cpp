#include "vision/tensor_meta.hpp"

#include "base/handles.hpp"
#include "memory/memory.hpp"
#include "shared/custom_meta.hpp"

namespace ocl {
namespace {

constexpr const char* meta_name = "GstOclTensorMeta";

/// Sets a field to an array of ints or of strings.
template <class Values> void set_array(GstStructure* fields, const char* name, const Values& values)
{
    GValue array = G_VALUE_INIT;
    gst_value_array_init(&array, guint(values.size()));
    for (const auto& value : values) {
        GValue entry = G_VALUE_INIT;
        if constexpr (std::is_same_v<typename Values::value_type, int>)
            g_value_set_int(g_value_init(&entry, G_TYPE_INT), value);
        else
            g_value_set_string(g_value_init(&entry, G_TYPE_STRING), value.c_str());
        gst_value_array_append_and_take_value(&array, &entry);
    }
    gst_structure_take_value(fields, name, &array);
}

void append(std::vector<int>& numbers, const Rectangle& box)
{
    numbers.insert(numbers.end(), {box.x, box.y, box.width, box.height});
}

} // namespace

void register_tensor_meta() { register_picture_meta(meta_name); }

void attach_tensor(GstBuffer* frame, const Tensor& tensor)
{
    const Owned<GstBuffer> values(gst_buffer_new());
    if (tensor.values)
        gst_buffer_append_memory(values.get(), new_memory(tensor.values));
    std::vector<int> in_frame;
    std::vector<int> in_tensor;
    std::vector<int> ids;
    std::vector<std::string> labels;
    for (const auto& [source, position] : tensor.items) {
        append(in_frame, source.box);
        append(in_tensor, position);
        ids.push_back(source.id);
        labels.push_back(source.label);
    }

    GstStructure* fields = fields_of_meta(frame, meta_name);
    gst_structure_set(fields, "tensor", GST_TYPE_BUFFER, values.get(), "layout", G_TYPE_STRING,
                      tensor.layout, "type", G_TYPE_STRING, tensor.type, nullptr);
    set_array(fields, "shape", tensor.shape);
    set_array(fields, "frame-rectangles", in_frame);
    set_array(fields, "tensor-rectangles", in_tensor);
    set_array(fields, "ids", ids);
    set_array(fields, "labels", labels);
}

} // namespace ocl
