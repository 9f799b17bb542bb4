// Read-only properties, through which an element shows what it has measured.
#pragma once

#include "element/properties.hpp"

namespace ocl {

/// A number from 0 to `most` that only set_reading() changes.
template <class Settings>
Property reading(double Settings::*member, const char* name, const char* help, double most)
{
    Property property = number(member, name, help, 0, most);
    property.describe = [describe = property.describe](GParamFlags /*flags*/) {
        return describe(GParamFlags(G_PARAM_READABLE | G_PARAM_STATIC_STRINGS));
    };
    return property;
}

/// Thread-safe. It emits no notify signal, since a reading changes all the time.
inline void set_reading(GstElement* element, const char* name, double number)
{
    GObjectClass* type = G_OBJECT_GET_CLASS(element);
    GParamSpec* property = g_object_class_find_property(type, name);
    g_auto(GValue) value = G_VALUE_INIT;
    g_value_set_double(g_value_init(&value, G_TYPE_DOUBLE), number);
    g_param_value_validate(property, &value);
    type->set_property(G_OBJECT(element), property->param_id, &value, property);
}

} // namespace ocl
