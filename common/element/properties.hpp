// GObject properties over a plain struct of settings, one line for each. Defaults are the struct's.
#pragma once

#include <gst/gst.h>

#include <any>
#include <array>
#include <functional>
#include <mutex>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace ocl {

struct Property {
    std::function<GParamSpec*(GParamFlags)> describe;
    std::function<void(std::any& settings, const GValue*)> set;
    std::function<void(const std::any& settings, GValue*)> get;
    int flags = GST_PARAM_MUTABLE_PLAYING;
    bool changes_caps = false;

    /// A change makes the element negotiate its output again.
    Property renegotiates() &&;

    /// A change takes effect when the element next starts.
    Property fixed_while_running() &&;
};

using Properties = std::vector<Property>;

/// One value of an enum. A property lists them in the enum's order, which starts at 0.
struct Choice {
    const char* nick;
    const char* description;
};

namespace detail {

/// "crop-left" gives "Crop left", which lasts for good.
const char* nick_of(std::string name);

GType enum_type(const char* name, const std::vector<Choice>& choices);

template <class Settings, class Member, class Get, class Set, class Describe>
Property bind(Member Settings::*member, int flags, Get read, Set write, Describe describe)
{
    return {
        .describe = [=](GParamFlags all) { return describe(Settings{}.*member, all); },
        .set =
            [=](std::any& settings, const GValue* value) {
                std::any_cast<Settings&>(settings).*member = Member(read(value));
            },
        .get =
            [=](const std::any& settings, GValue* value) {
                write(value, std::any_cast<const Settings&>(settings).*member);
            },
        .flags = GST_PARAM_MUTABLE_PLAYING | flags,
    };
}

} // namespace detail

template <class Settings>
Property number(double Settings::*member, const char* name, const char* help, double least,
                double most)
{
    return detail::bind(member, GST_PARAM_CONTROLLABLE, g_value_get_double, g_value_set_double,
                        [=](double usual, GParamFlags flags) {
                            return g_param_spec_double(name, detail::nick_of(name), help, least,
                                                       most, usual, flags);
                        });
}

template <class Settings>
Property number(int Settings::*member, const char* name, const char* help, int least, int most)
{
    return detail::bind(member, GST_PARAM_CONTROLLABLE, g_value_get_int, g_value_set_int,
                        [=](int usual, GParamFlags flags) {
                            return g_param_spec_int(name, detail::nick_of(name), help, least, most,
                                                    usual, flags);
                        });
}

/// 0xAARRGGBB, as elsewhere in GStreamer.
template <class Settings>
Property color(guint Settings::*member, const char* name, const char* help)
{
    return detail::bind(member, GST_PARAM_CONTROLLABLE, g_value_get_uint, g_value_set_uint,
                        [=](guint usual, GParamFlags flags) {
                            return g_param_spec_uint(name, detail::nick_of(name), help, 0,
                                                     G_MAXUINT, usual, flags);
                        });
}

/// Red, green, blue and alpha from 0 to 1: a kernel's float4.
std::array<float, 4> rgba_of(guint argb);

template <class Settings>
Property toggle(bool Settings::*member, const char* name, const char* help)
{
    return detail::bind(member, GST_PARAM_CONTROLLABLE, g_value_get_boolean, g_value_set_boolean,
                        [=](bool usual, GParamFlags flags) {
                            return g_param_spec_boolean(name, detail::nick_of(name), help, usual,
                                                        flags);
                        });
}

/// NULL and the empty string are the same.
template <class Settings>
Property text(std::string Settings::*member, const char* name, const char* help)
{
    return detail::bind(
        member, 0,
        [](const GValue* value) {
            return g_value_get_string(value) ? g_value_get_string(value) : "";
        },
        [](GValue* value, const std::string& text) {
            g_value_set_string(value, text.empty() ? nullptr : text.c_str());
        },
        [=](const std::string& usual, GParamFlags flags) {
            return g_param_spec_string(name, detail::nick_of(name), help,
                                       usual.empty() ? nullptr : usual.c_str(), flags);
        });
}

/// For an enum that already has a GType.
template <class Settings, class Enum>
Property choice(Enum Settings::*member, const char* name, const char* help, GType type)
{
    return detail::bind(
        member, GST_PARAM_CONTROLLABLE, g_value_get_enum,
        [](GValue* value, Enum chosen) { g_value_set_enum(value, int(chosen)); },
        [=](Enum usual, GParamFlags flags) {
            return g_param_spec_enum(name, detail::nick_of(name), help, type, int(usual), flags);
        });
}

template <class Settings, class Enum>
Property choice(Enum Settings::*member, const char* name, const char* help, const char* type_name,
                const std::vector<Choice>& choices)
{
    return choice(member, name, help, detail::enum_type(type_name, choices));
}

/// Installs the properties with ids from `first_id` on.
void install(GObjectClass* type, const Properties& properties, guint first_id);

/// One object's settings. Thread-safe.
class SettingsStore {
public:
    SettingsStore(const Properties& properties, std::any defaults)
        : properties_(properties), settings_(std::move(defaults))
    {
    }

    void set(guint index, const GValue* value);
    void get(guint index, GValue* value) const;

    std::any snapshot() const;

    /// The settings, if they are newer than `version`, which starts at 0 and is updated.
    std::optional<std::any> snapshot_after(std::uint64_t& version) const;

private:
    const Properties& properties_;
    mutable std::mutex mutex_;
    std::any settings_;
    std::uint64_t version_ = 1;
};

} // namespace ocl
