#include "element/properties.hpp"

#include <algorithm>
#include <list>

namespace ocl {

Property Property::renegotiates() &&
{
    changes_caps = true;
    return std::move(*this);
}

Property Property::fixed_while_running() &&
{
    flags = GST_PARAM_MUTABLE_READY;
    return std::move(*this);
}

const char* detail::nick_of(std::string name)
{
    std::ranges::replace(name, '-', ' ');
    name.at(0) = g_ascii_toupper(name.at(0));
    return g_intern_string(name.c_str());
}

GType detail::enum_type(const char* name, const std::vector<Choice>& choices)
{
    static std::mutex mutex;
    static auto& tables = *new std::list<std::vector<GEnumValue>>; // GType keeps them for good.

    const std::scoped_lock lock(mutex);
    if (const GType known = g_type_from_name(name))
        return known;
    std::vector<GEnumValue>& values = tables.emplace_back();
    for (const Choice& choice : choices)
        values.push_back({int(values.size()), choice.description, choice.nick});
    values.push_back({});
    const GType type = g_enum_register_static(name, values.data());
    gst_type_mark_as_plugin_api(type, {});
    return type;
}

std::array<float, 4> rgba_of(guint argb)
{
    const auto channel = [&](int shift) { return float(argb >> shift & 0xFF) / 255; };
    return {channel(16), channel(8), channel(0), channel(24)};
}

void install(GObjectClass* type, const Properties& properties, guint first_id)
{
    for (const Property& property : properties) {
        const int flags = G_PARAM_READWRITE | G_PARAM_STATIC_STRINGS | property.flags;
        g_object_class_install_property(type, first_id++, property.describe(GParamFlags(flags)));
    }
}

void SettingsStore::set(guint index, const GValue* value)
{
    const std::scoped_lock lock(mutex_);
    properties_[index].set(settings_, value);
    ++version_;
}

void SettingsStore::get(guint index, GValue* value) const
{
    const std::scoped_lock lock(mutex_);
    properties_[index].get(settings_, value);
}

std::any SettingsStore::snapshot() const
{
    const std::scoped_lock lock(mutex_);
    return settings_;
}

std::optional<std::any> SettingsStore::snapshot_after(std::uint64_t& version) const
{
    const std::scoped_lock lock(mutex_);
    if (std::exchange(version, version_) == version_)
        return std::nullopt;
    return settings_;
}

} // namespace ocl
