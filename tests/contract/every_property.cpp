// Every property of every element, and of its pads, changes the result, and alike in every format.
// An element's PropertyHints give the settings or the clip that a property needs in order to show.
#include "support/elements.hpp"

#include <map>
#include <span>

using namespace test;

namespace {

struct Property {
    std::string name; // As gst-launch-1.0 takes it.
    GParamSpec* spec;
};

/// Those that the bases do not provide. `device` and `access` must leave the picture as it is, and
/// every_element.cpp tests them.
std::vector<Property> own_properties(GstElement* element)
{
    std::vector<Property> found;
    const auto add_those_of = [&](gpointer object, const std::string& prefix) {
        for (GParamSpec* spec : properties_of(object))
            if (spec->owner_type == G_OBJECT_TYPE(object) && (spec->flags & G_PARAM_WRITABLE) &&
                !g_str_equal(spec->name, "device") && !g_str_equal(spec->name, "access"))
                found.push_back({prefix + spec->name, spec});
    };
    add_those_of(element, "");
    for (const GList* pad = element->sinkpads; pad && GST_IS_CHILD_PROXY(element); pad = pad->next)
        add_those_of(pad->data, join(GST_PAD_NAME(pad->data), "::"));
    return found;
}

PropertyHint hint_for(const std::string& element, const std::string& property)
{
    for (const PropertyHint& hint : description_of(element).hints)
        if (contains(" " + hint.properties + " ", " " + property + " "))
            return hint;
    return {};
}

template <class Spec> std::string stepped(const Spec& spec, double value, double longest_step)
{
    const double step = std::min((double(spec.maximum) - spec.minimum) / 4, longest_step);
    const double moved = value + step <= spec.maximum ? value + step : value - step;
    return join(decltype(spec.maximum)(moved));
}

/// Values other than the one that the element has: every other choice of an enum, and one for a
/// number, a colour or a switch. Text has none.
std::vector<std::string> other_values(GstElement* element, const Property& property)
{
    g_auto(GValue) value = G_VALUE_INIT;
    g_value_init(&value, property.spec->value_type);
    if (contains(property.name, "::"))
        gst_child_proxy_get_property(GST_CHILD_PROXY(element), property.name.c_str(), &value);
    else
        g_object_get_property(G_OBJECT(element), property.name.c_str(), &value);

    if (G_VALUE_HOLDS_DOUBLE(&value))
        return {stepped(*G_PARAM_SPEC_DOUBLE(property.spec), g_value_get_double(&value), 1)};
    if (G_VALUE_HOLDS_INT(&value))
        return {stepped(*G_PARAM_SPEC_INT(property.spec), g_value_get_int(&value), 8)};
    if (G_VALUE_HOLDS_UINT(&value))
        return {join(g_value_get_uint(&value) ^ 0xFFFFFFU)};
    if (G_VALUE_HOLDS_BOOLEAN(&value))
        return {g_value_get_boolean(&value) ? "false" : "true"};
    std::vector<std::string> others;
    if (G_VALUE_HOLDS_ENUM(&value)) {
        const GEnumClass& choices = *G_PARAM_SPEC_ENUM(property.spec)->enum_class;
        for (const GEnumValue& choice : std::span(choices.values, choices.n_values))
            if (choice.value != g_value_get_enum(&value))
                others.emplace_back(choice.value_nick);
    }
    return others;
}

/// What an application can see of a run.
struct Result {
    std::vector<Image> frames;
    std::vector<std::string> messages;

    bool operator==(const Result& other) const
    {
        const auto is_same = [](const Image& one, const Image& another) {
            return one.caps() == another.caps() && difference(one, another) == 0;
        };
        return messages == other.messages && std::ranges::equal(frames, other.frames, is_same);
    }
};

Result result_of(const std::string& line, const std::vector<Image>& frames)
{
    Rig rig(line);
    push_all(rig, frames);
    return {rig.finish(), rig.messages(GST_MESSAGE_ELEMENT)};
}

/// What is wrong with the property, or "".
std::string fault_of(const std::string& element, const Property& property)
{
    const PropertyHint hint = hint_for(element, property.name);
    if (!hint.tested_by.empty())
        return has_test(hint.tested_by) ? "" : "there is no test " + hint.tested_by;

    const std::string usual = line_of(element, hint.with);
    const std::vector<std::string> values =
        hint.values.empty() ? other_values(Rig(usual).element("tested"), property) : hint.values;
    if (values.empty())
        return "it needs a hint with values";

    const std::vector<Image> frames = hint.frames ? hint.frames() : clip();
    const std::size_t downstream = std::min(hint.with.find('!'), hint.with.size());
    std::map<std::string, Result> results{{"the usual value", result_of(usual, frames)}};
    if (result_of(usual, frames) != results.begin()->second)
        return "two runs with the same settings differ";
    for (const std::string& value : values) {
        const std::string settings = join(hint.with.substr(0, downstream), " ", property.name, "=",
                                          value, " ", hint.with.substr(downstream));
        const Result result = result_of(line_of(element, settings), frames);
        for (const auto& [other, earlier] : results)
            if (result == earlier)
                return join(value, " gives the same as ", other);
        results.emplace(value, result);
    }
    return "";
}

void check_properties(const std::string& element, bool enums)
{
    const Rig rig(line_of(element));
    std::string faults;
    for (const Property& property : own_properties(rig.element("tested")))
        if (bool(G_IS_PARAM_SPEC_ENUM(property.spec)) == enums)
            if (const std::string fault = fault_of(element, property); !fault.empty())
                faults += join("\n", property.name, ": ", fault);
    CHECK(faults.empty(), "mend these properties, or give them hints in ELEMENT:", faults);
}

/// Each of the element's real numbers and switches at another value, and with --full each mode.
std::vector<std::string> settings_of(const std::string& element)
{
    std::vector<std::string> settings =
        is_full_run() ? modes_of(element) : std::vector<std::string>{""};
    const Rig rig(line_of(element));
    for (const Property& property : own_properties(rig.element("tested")))
        if (!contains(property.name, "::") &&
            (G_IS_PARAM_SPEC_DOUBLE(property.spec) || G_IS_PARAM_SPEC_BOOLEAN(property.spec)))
            settings.push_back(property.name + "=" +
                               other_values(rig.element("tested"), property).at(0));
    return settings;
}

} // namespace

TEST_EACH(each_number_switch_and_text_does_something, element, elements())
{
    check_properties(element, false);
}

// Most choices need a kernel of their own.
TEST_EACH(each_choice_does_something_of_its_own, element, slow(elements()))
{
    check_properties(element, true);
}

TEST_EACH(each_property_acts_alike_on_every_format, element, slow(elements()))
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
            // A threshold magnifies the rounding between grey's range and NV12's.
            const bool magnifies = setting.starts_with("threshold") && format.starts_with("GRAY");
            CHECK(error < std::max(description_of(element).format_tolerance, magnifies ? 4.0 : 0.0),
                  setting, " in ", format, ": ", error);
        }
    }
}

TEST_EACH(numbers_are_controllable, element, elements())
{
    const Owned<GstElement> made(gst_element_factory_make(element.c_str(), nullptr));
    for (const auto& [name, spec] : own_properties(made.get()))
        if (G_IS_PARAM_SPEC_DOUBLE(spec) && !(spec->flags & GST_PARAM_MUTABLE_READY))
            CHECK(spec->flags & GST_PARAM_CONTROLLABLE, name);
    CHECK(g_object_class_find_property(G_OBJECT_GET_CLASS(made.get()), "device"));
}
