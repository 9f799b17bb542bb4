// What holds for the colours of every element.
#include "support/elements.hpp"

using namespace test;

namespace {

Colour white_disc_on_transparent_green(double x, double y)
{
    return std::hypot(x - 35, y - 23) < 14 ? Colour{1, 1, 1, 1} : Colour{0, 1, 0, 0};
}

/// Each of the element's numbers and switches away from its default, and with --full each mode.
std::vector<std::string> settings_of(const std::string& element)
{
    std::vector<std::string> settings =
        is_full_run() ? modes_of(element) : std::vector<std::string>{};
    const Owned<GstElement> made(gst_element_factory_make(element.c_str(), nullptr));
    for (const GParamSpecDouble* knob : knobs_of(made.get())) {
        const double step = std::min((knob->maximum - knob->minimum) / 4, 1.0);
        const double value = knob->default_value + step;
        settings.push_back(join(knob->parent_instance.name, "=",
                                value <= knob->maximum ? value : knob->default_value - step));
    }
    for (GParamSpec* property : properties_of(made.get()))
        if (G_IS_PARAM_SPEC_BOOLEAN(property) && property->owner_type == G_OBJECT_TYPE(made.get()))
            settings.push_back(
                join(property->name, "=", !G_PARAM_SPEC_BOOLEAN(property)->default_value));
    return settings;
}

std::vector<Image> bt709_clip(const std::string& format)
{
    const bool is_yuv = GST_VIDEO_FORMAT_INFO_IS_YUV(
        gst_video_format_get_info(gst_video_format_from_string(format.c_str())));
    return clip(format, 70, 46, is_yuv ? "colorimetry=bt709" : "");
}

} // namespace

TEST_EACH(formats_agree_and_are_kept, element, elements())
{
    const std::vector<Image> expected = run(line_of(element), bt709_clip("NV12"));
    for (const std::string& format : formats_to_try({"RGBA"})) {
        const std::vector<Image> frames = run(line_of(element), bt709_clip(format));
        CHECK_EQUAL(frames.size(), expected.size());
        CHECK_EQUAL(frames.back().info().finfo->name, format);
        CHECK(mean_luma_difference(frames.back(), expected.back()) < 2.5, format, " ",
              mean_luma_difference(frames.back(), expected.back()));
    }
}

TEST_EACH(each_property_acts_alike_on_every_format, element, elements())
{
    for (const std::string& setting : settings_of(element)) {
        const std::string line = line_of(element, setting);
        const std::vector<Image> expected = run(line, bt709_clip("NV12"));
        for (const std::string& format : formats_to_try({"RGBA"})) {
            const std::vector<Image> frames = run(line, bt709_clip(format));
            CHECK_EQUAL(frames.size(), expected.size());
            // A shut gate gives no frames.
            const double error =
                frames.empty() ? 0 : mean_luma_difference(frames.back(), expected.back());
            // The wheel magnifies the noise of the vectors when its range is small, and a threshold
            // magnifies the rounding between grey's range and NV12's.
            const bool magnifies = element == "oclflow" ||
                                   (setting.starts_with("threshold") && format.starts_with("GRAY"));
            CHECK(error < (magnifies ? 4 : 2.5), setting, " in ", format, ": ", error);
        }
    }
}

TEST_EACH(the_range_and_matrix_are_kept_and_honoured, element, elements())
{
    const Image limited = run(line_of(element), clip("NV12", 70, 46, "colorimetry=2:4:7:1")).back();
    const Image full = run(line_of(element), clip("NV12", 70, 46, "colorimetry=1:4:7:1")).back();
    CHECK(contains(limited.caps(), "2:4:7:1") && contains(full.caps(), "1:4:7:1"), full.caps());
    CHECK(mean_luma_difference(limited, full) < 2, mean_luma_difference(limited, full));
}

TEST_EACH(grey_stays_neutral, element, elements())
{
    for (const char* colorimetry : {"colorimetry=bt709", "colorimetry=1:4:7:1"}) {
        const Image ramp = Image::paint(caps("NV12", 70, 46, colorimetry), [](int x, int y) {
            const double level = y < 23 ? x / 69.0 : 1 - x / 69.0;
            return Colour{level, level, level, 1};
        });
        const Image out = run(line_of(element), std::vector(3, ramp)).back();
        for (int y = 0; y < out.height(1); ++y)
            for (int x = 0; x < out.width(1); ++x)
                CHECK(out.code(1, x, y) == 128 && out.code(2, x, y) == 128, x, ", ", y);
    }
}

TEST_EACH(opaque_stays_opaque, element, elements())
{
    for (const std::string& format : formats_to_try({"RGBA"}, {"RGBA", "RGBx"}))
        for (const Image& out :
             run(line_of(element) + " ! oclconvert ! video/x-raw,format=RGBA", clip(format)))
            for (int y = 0; y < out.height(); ++y)
                for (int x = 0; x < out.width(); ++x)
                    CHECK_EQUAL(out.code(3, x, y), 255);
}

TEST_EACH(transparent_colour_never_shows, element, elements())
{
    // oclflow's colours are its own, and oclkernel's are the user's.
    const std::string line = line_of(element, element == "oclflow"     ? "view=none"
                                              : element == "oclkernel" ? "args=depth=0"
                                                                       : "");
    std::vector<Image> frames;
    for (const double shift : {0.0, 1.5, 4.0})
        frames.push_back(Image::paint(caps("RGBA", 70, 46), [&](int x, int y) {
            return white_disc_on_transparent_green(x - shift, y);
        }));
    for (const Image& out : run(line, frames))
        for (int y = 0; y < out.height(); ++y)
            for (int x = 0; x < out.width(); ++x) {
                const auto [red, green, blue, alpha] = out.colour(x, y);
                CHECK(255 * alpha * std::abs(green - red) <= 2, x, ", ", y);
            }
}
