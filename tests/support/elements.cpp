#include "support/elements.hpp"

#include <gst/gst.h>

#include <algorithm>
#include <map>

namespace test {
namespace {

/// '@' stands for the element's name and the properties that a test adds.
const std::map<std::string, std::string> recipes{
    {"oclscharr", "@ gain=2"},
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
