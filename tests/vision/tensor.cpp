// ocltensor against means of areas in double precision.
#include "support/elements.hpp"
#include "support/light.hpp"

using namespace test;

namespace {

struct Tensor {
    std::vector<int> shape, in_frame, in_tensor, ids;
    std::vector<double> values;

    /// For the layout nchw.
    double at(int item, int channel, int x, int y) const
    {
        return values.at(((item * 3 + channel) * shape[2] + y) * shape[3] + x);
    }
};

double from_half(guint16 bits)
{
    const int exponent = bits >> 10 & 31;
    return (bits >> 15 ? -1 : 1) *
           std::ldexp((bits & 1023) + (exponent ? 1024 : 0), std::max(exponent, 1) - 25);
}

Tensor tensor_on(GstSample* sample)
{
    GstCustomMeta* meta =
        gst_buffer_get_custom_meta(gst_sample_get_buffer(sample), "GstOclTensorMeta");
    CHECK(meta);
    const GstStructure* fields = gst_custom_meta_get_structure(meta);
    const auto numbers = [&](const char* name) {
        const GValue* array = gst_structure_get_value(fields, name);
        std::vector<int> found(gst_value_array_get_size(array));
        for (guint index = 0; index < found.size(); ++index)
            found[index] = g_value_get_int(gst_value_array_get_value(array, index));
        return found;
    };
    Tensor tensor{numbers("shape"),
                  numbers("frame-rectangles"),
                  numbers("tensor-rectangles"),
                  numbers("ids"),
                  {}};

    const std::string type = gst_structure_get_string(fields, "type");
    GstBuffer* buffer = gst_value_get_buffer(gst_structure_get_value(fields, "tensor"));
    std::vector<guint8> bytes(gst_buffer_get_size(buffer));
    if (!bytes.empty())
        gst_buffer_extract(buffer, 0, bytes.data(), bytes.size());
    const std::size_t size = type == "float32" ? 4 : type == "float16" ? 2 : 1;
    for (std::size_t at = 0; at < bytes.size(); at += size)
        tensor.values.push_back(size == 4   ? GST_READ_FLOAT_LE(&bytes[at])
                                : size == 2 ? from_half(GST_READ_UINT16_LE(&bytes[at]))
                                            : bytes[at]);
    CHECK_EQUAL(std::ssize(tensor.values),
                tensor.shape[0] * tensor.shape[1] * tensor.shape[2] * tensor.shape[3]);
    return tensor;
}

Tensor tensor_of(const std::string& properties, const Image& picture)
{
    Rig rig("ocltensor " + properties);
    rig.push(picture);
    const Owned<GstSample> sample = rig.pull_sample();
    CHECK_EQUAL(difference(image_of(sample.get()), picture), 0);
    return tensor_on(sample.get());
}

/// The mean over a rectangle that may cut through pixels.
double mean_of(const Image& picture, int channel, double left, double top, double width,
               double height)
{
    const auto share = [](int pixel, double from, double size) {
        return (std::min(pixel + 1.0, from + size) - std::max<double>(pixel, from)) / size;
    };
    double sum = 0;
    for (int y = int(top); y < top + height; ++y)
        for (int x = int(left); x < left + width; ++x)
            sum +=
                share(x, left, width) * share(y, top, height) * picture.colour(x, y, true)[channel];
    return sum;
}

using Numbers = std::vector<int>;

} // namespace

ELEMENT(ocltensor, .shape = Shape::analyser, .recipe = "@ width=32 height=32",
        .passes_input_on = true,
        .hints = {
            {.properties = "width height fit",
             .tested_by = "tensor/each_fit_says_where_the_picture_went"},
            {.properties = "layout type order mean std",
             .tested_by = "tensor/layout_order_type_mean_and_std_are_applied"},
            {.properties = "pad-color labels",
             .tested_by = "tensor/labels_choose_regions_and_pad_color_surrounds_them"},
            {.properties = "source max-regions",
             .tested_by = "tensor/the_largest_regions_become_items_that_stay_on_the_device"}});

TEST(the_defaults_are_those_of_yolo)
{
    const Tensor tensor = tensor_of("", Image::flat(caps("NV12", 128, 72), {0.2, 0.4, 0.8, 1}));
    CHECK(tensor.shape == (Numbers{1, 3, 640, 640}) &&
          tensor.in_frame == (Numbers{0, 0, 128, 72}) &&
          tensor.in_tensor == (Numbers{0, 140, 640, 360}));
    for (int channel = 0; channel < 3; ++channel)
        for (const int y : {0, 139, 140, 499, 500, 639})
            CHECK_NEAR(tensor.at(0, channel, 639, y),
                       y >= 140 && y < 500 ? 0.2 * (1 << channel) : 114 / 255.0, 0.006);
}

TEST_EACH(shrinking_takes_the_mean_of_each_area, format, {"RGB", "NV12"})
{
    const std::string shape = caps(format, 1110, 45);
    const Image in = format == "RGB" ? Image::noise(shape) : Image::scene(shape);
    for (const auto& [width, height] :
         {std::pair{555, 15}, {701, 31}, {203, 7}, {37, 4}, {9, 2}, {5, 1}}) {
        const Tensor tensor = tensor_of(join("fit=stretch width=", width, " height=", height), in);
        const double across = 1110.0 / width;
        const double down = 45.0 / height;
        for (int channel = 0; channel < 3; ++channel)
            for (int y = 0; y < height; ++y)
                for (int x = 0; x < width; ++x)
                    CHECK_NEAR(tensor.at(0, channel, x, y),
                               mean_of(in, channel, across * x, down * y, across, down),
                               format == "RGB" ? 1e-4 : 0.005);
    }
}

TEST_EACH(layout_order_type_mean_and_std_are_applied, type,
          slow_except({"float16"}, {"float16", "uint8"}))
{
    const Image in = Image::noise(caps("RGB", 13, 5));
    const Tensor tensor = tensor_of(
        "width=13 height=5 layout=nhwc order=bgr mean=0.1,0.2,0.3 std=0.5 type=" + type, in);
    CHECK(tensor.shape == (Numbers{1, 5, 13, 3}));
    for (int index = 0; index < 5 * 13 * 3; ++index) {
        const int code = in.code(2 - index % 3, index / 3 % 13, index / 39);
        CHECK_NEAR(tensor.values[index],
                   type == "uint8" ? code : (code / 255.0 - 0.1 * (1 + index % 3)) / 0.5, 0.001);
    }
}

SLOW_TEST(float16_is_the_nearest_to_float32_over_its_whole_range)
{
    const Image in = Image::noise(caps("RGB", 36, 8));
    const std::string settings = "width=36 height=8 mean=0.5 std=5000,1,0.00001";
    const Tensor exact = tensor_of(settings, in);
    const Tensor rounded = tensor_of(settings + " type=float16", in);
    for (std::size_t index = 0; index < exact.values.size(); ++index) {
        const double value = exact.values[index];
        CHECK_NEAR(rounded.values[index], value,
                   std::ldexp(1.001, std::max(std::ilogb(value), -14) - 11));
    }
}

TEST(each_fit_says_where_the_picture_went)
{
    const Image in = Image::noise(caps("RGB", 40, 40, "pixel-aspect-ratio=2/1"));
    CHECK(tensor_of("width=20 height=20", in).in_tensor == (Numbers{0, 5, 20, 10}));
    CHECK(tensor_of("width=20 height=20 fit=stretch", in).in_tensor == (Numbers{0, 0, 20, 20}));
    const Tensor cropped =
        tensor_of("width=20 height=40 fit=crop", Image::noise(caps("RGB", 40, 40)));
    CHECK(cropped.in_frame == (Numbers{10, 0, 20, 40}));
    CHECK_NEAR(cropped.at(0, 1, 3, 7), in.value(1, 13, 7), 1e-5);
}

TEST(the_largest_regions_become_items_that_stay_on_the_device)
{
    const Image in = Image::noise(caps("RGB", 96, 64));
    Rig rig("ocltensor source=regions max-regions=3 width=9 height=9");
    rig.push(in);
    CHECK(tensor_on(rig.pull_sample().get()).shape == (Numbers{0, 3, 9, 9}));

    Owned<GstBuffer> buffer = in.buffer();
    for (int id = 1; id <= 4; ++id)
        gst_buffer_add_video_region_of_interest_meta(buffer.get(), "face", 10 * id, id, 9 * id,
                                                     9 * id)
            ->id = id;
    const ocl::Counters& counters = rig.context().counters();
    const std::uint64_t downloads = counters.downloads;
    rig.push(in.caps(), std::move(buffer));
    const Owned<GstSample> sample = rig.pull_sample();
    CHECK(counters.downloads == downloads);

    const Tensor tensor = tensor_on(sample.get());
    CHECK(tensor.ids == (Numbers{4, 3, 2}));
    for (int item = 0; item < 3; ++item) {
        const int id = tensor.ids[item];
        CHECK_NEAR(tensor.at(item, 2, 8, 5), mean_of(in, 2, 10 * id + 8 * id, id + 5 * id, id, id),
                   1e-5);
    }
}

TEST(sixteen_regions_take_one_launch)
{
    const Image in = Image::noise(caps("RGB", 96, 64));
    Rig rig("ocltensor source=regions width=4 height=4");
    rig.set_caps(in.caps());
    Owned<GstBuffer> buffer = in.buffer();
    for (int index = 0; index < 16; ++index)
        gst_buffer_add_video_region_of_interest_meta(buffer.get(), "face", 5 * index, index, 8, 8);
    const std::uint64_t launches = rig.context().counters().launches;
    rig.push(in.caps(), std::move(buffer));
    const Tensor tensor = tensor_on(rig.pull_sample().get());
    CHECK(rig.context().counters().launches == launches + 1);
    for (int item = 0; item < 16; ++item)
        CHECK_NEAR(tensor.at(item, 1, 0, 0), mean_of(in, 1, 5 * item, item, 2, 2), 1e-5);
}

TEST(labels_choose_regions_and_pad_color_surrounds_them)
{
    const Image in = Image::noise(caps("RGB", 96, 64));
    Rig rig("ocltensor source=regions labels=plate pad-color=0xff00ff00 width=8 height=8");
    Owned<GstBuffer> buffer = in.buffer();
    gst_buffer_add_video_region_of_interest_meta(buffer.get(), "face", 0, 0, 20, 20);
    gst_buffer_add_video_region_of_interest_meta(buffer.get(), "plate", 40, 30, 16, 4);
    rig.push(in.caps(), std::move(buffer));
    const Tensor tensor = tensor_on(rig.pull_sample().get());
    CHECK(tensor.in_frame == (Numbers{40, 30, 16, 4}) && tensor.in_tensor == (Numbers{0, 3, 8, 2}));
    CHECK(tensor.at(0, 0, 4, 2) == 0 && tensor.at(0, 1, 4, 5) == 1);
}

SLOW_TEST(what_is_transparent_shows_pad_color)
{
    const Tensor tensor = tensor_of("width=4 height=4 pad-color=0xff0000ff",
                                    Image::flat(caps("RGBA", 8, 8), {1, 0, 0, 0.2}));
    CHECK_NEAR(tensor.at(0, 0, 1, 1), 0.2, 1e-5);
    CHECK_NEAR(tensor.at(0, 2, 1, 1), 0.8, 1e-5);
}

SLOW_TEST(hdr_is_tone_mapped)
{
    const Image in =
        Image::flat(caps("P010_10LE", 96, 64, "colorimetry=bt2100-pq"), grey(pq_of(50)));
    CHECK_NEAR(tensor_of("width=12 height=8", in).at(0, 1, 5, 5), std::pow(50 / 203.0, 1 / 2.4),
               0.01);
}

TEST_EACH(a_bad_mean_or_std_is_refused, setting, {"mean=0.5,0.5", "mean=grey", "std=1,0,1"})
{
    const std::string error =
        launch("videotestsrc num-buffers=1 ! ocltensor " + setting + " ! fakesink");
    CHECK(contains(error, setting.substr(setting.find('=') + 1)), error);
}
