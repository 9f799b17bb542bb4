#include "support/elements.hpp"

#include <gst/gst.h>

#include <algorithm>
#include <map>
#include <span>

namespace test {
namespace {

/// '@' stands for the element's name and the properties that a test adds.
const std::map<std::string, std::string> recipes{
    {"oclconvert", "@ video-direction=horiz"},
    {"oclinterpolate", "@ rate=0.5"},
    {"ocltonemap", "@ local=0.5"},
    {"oclbloom", "@ threshold=0.3 intensity=0.5"},
    {"oclconvolve", "@ matrix=\"0 -1 0; -1 5 -1; 0 -1 0\""},
    {"oclkernel", "@ location=examples/kernels/emboss.cl args=depth=1"},
    {"oclscharr", "@ gain=2"},
    {"oclssao", "oclupload ! tee name=tested_split ! queue ! tested.depth "
                "tested_split. ! queue ! tested.sink @ strength=0.1"},
    {"oclwarp", "oclflow view=none ! @"},
};

} // namespace

std::vector<std::string> elements()
{
    std::vector<std::string> names;
    GList* features = gst_registry_get_feature_list_by_plugin(gst_registry_get(), "opencl");
    for (GList* feature = features; feature; feature = feature->next)
        names.emplace_back(GST_OBJECT_NAME(feature->data));
    gst_plugin_feature_list_free(features);
    std::ranges::sort(names);
    return names;
}

std::vector<std::string> modes_of(const std::string& element)
{
    g_autoptr(GstElement) made = gst_element_factory_make(element.c_str(), nullptr);
    guint count = 0;
    g_autofree GParamSpec** properties =
        g_object_class_list_properties(G_OBJECT_GET_CLASS(made), &count);
    std::vector<std::string> modes{""};
    for (GParamSpec* property : std::span(properties, count)) {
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
    std::string line = recipes.contains(element) ? recipes.at(element) : "@";
    line.replace(line.find('@'), 1, element + " name=tested " + properties);
    g_autoptr(GString) renamed = g_string_new(line.c_str());
    g_string_replace(renamed, "tested", name.c_str(), 0);
    return renamed->str;
}

} // namespace test
