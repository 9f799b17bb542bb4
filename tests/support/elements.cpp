#include "support/elements.hpp"

#include "check/sample_run.hpp"

#include <algorithm>
#include <map>
#include <span>

namespace test {
namespace {

std::map<std::string, Description>& descriptions()
{
    static std::map<std::string, Description> all;
    return all;
}

} // namespace

bool describe(const std::string& element, Description description)
{
    return descriptions().emplace(element, std::move(description)).second;
}

std::vector<std::string> elements() { return ocl::check::registered_elements(); }

std::vector<std::string> described_elements()
{
    std::vector<std::string> names;
    for (const auto& [name, description] : descriptions())
        names.push_back(name);
    return names;
}

Description description_of(const std::string& element)
{
    return descriptions().contains(element) ? descriptions().at(element) : Description{};
}

std::string standing_for(Shape shape)
{
    for (const auto& [name, description] : descriptions())
        if (description.shape == shape && description.stands_for_shape)
            return name;
    return "";
}

Parameters one_of_each_shape()
{
    std::vector<std::string> quick = elements();
    std::erase_if(quick, [](const auto& name) { return !description_of(name).stands_for_shape; });
    return slow_except(quick, elements());
}

Parameters keeping_the_interlacing()
{
    Parameters some = one_of_each_shape();
    std::erase_if(some.all,
                  [](const std::string& each) { return description_of(each).deinterlaces; });
    return some;
}

std::vector<GParamSpec*> properties_of(gpointer object)
{
    guint count = 0;
    g_autofree GParamSpec** properties =
        g_object_class_list_properties(G_OBJECT_GET_CLASS(object), &count);
    return {properties, properties + count};
}

std::vector<std::string> modes_of(const std::string& element)
{
    g_autoptr(GstElement) made = gst_element_factory_make(element.c_str(), nullptr);
    std::vector<std::string> modes{""};
    for (GParamSpec* property : properties_of(made)) {
        if (!G_IS_PARAM_SPEC_ENUM(property) || property->owner_type != G_OBJECT_TYPE(made))
            continue;
        const GParamSpecEnum& choice = *G_PARAM_SPEC_ENUM(property);
        for (const GEnumValue& value :
             std::span(choice.enum_class->values, choice.enum_class->n_values))
            if (value.value != choice.default_value)
                modes.push_back(std::string(property->name) + "=" + value.value_nick);
    }
    return modes;
}

std::string line_of(const std::string& element, const std::string& properties,
                    const std::string& name)
{
    // Of two settings of one property, the later wins.
    std::string line = description_of(element).recipe + " " + properties;
    line.replace(line.find('@'), 1, element + " name=tested");
    g_autoptr(GString) renamed = g_string_new(line.c_str());
    g_string_replace(renamed, "tested", name.c_str(), 0);
    return renamed->str;
}

std::vector<GParamSpecDouble*> knobs_of(GstElement* element)
{
    std::vector<GParamSpecDouble*> knobs;
    for (GParamSpec* property : properties_of(element))
        if (G_IS_PARAM_SPEC_DOUBLE(property) && (property->flags & GST_PARAM_CONTROLLABLE))
            knobs.push_back(G_PARAM_SPEC_DOUBLE(property));
    return knobs;
}

std::vector<std::string> formats_to_try(std::vector<std::string> quick,
                                        std::vector<std::string> full)
{
    return std::move(is_full_run() ? full : quick);
}

std::vector<Image> clip(const std::string& format, int width, int height, const std::string& more)
{
    std::vector<Image> frames;
    for (const double shift : {0.0, 1.5, 2.0})
        frames.push_back(Image::scene(caps(format, width, height, more), shift));
    return frames;
}

std::vector<Image> bt709_clip(const std::string& format)
{
    const bool is_yuv = GST_VIDEO_FORMAT_INFO_IS_YUV(
        gst_video_format_get_info(gst_video_format_from_string(format.c_str())));
    return clip(format, 70, 46, is_yuv ? "colorimetry=bt709" : "");
}

void check_same(const std::vector<Image>& frames, const std::vector<Image>& expected, int tolerance)
{
    CHECK(!expected.empty());
    CHECK_EQUAL(frames.size(), expected.size());
    for (std::size_t index = 0; index < frames.size(); ++index)
        CHECK(difference(frames[index], expected[index]) <= tolerance,
              difference(frames[index], expected[index]), " in frame ", index, " of ",
              frames[index].caps());
}

void push_all(Rig& rig, const std::vector<Image>& frames)
{
    for (const Image& frame : frames)
        CHECK_EQUAL(rig.push(frame), GST_FLOW_OK);
}

double mean_luma_difference(const Image& one, const Image& other)
{
    double sum = 0;
    for (int y = 0; y < one.height(); ++y)
        for (int x = 0; x < one.width(); ++x)
            sum += std::abs(one.luma(x, y) - other.luma(x, y));
    return 255 * sum / one.width() / one.height();
}

} // namespace test
