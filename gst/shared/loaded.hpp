// Things that an effect makes from a property's text, or from the file that it names.
#pragma once

#include "element/effect.hpp"

#include <fstream>

namespace ocl {

/// A file's name, which differs from its last value each time that it is set, so that setting it
/// again reads the file again.
struct Location {
    std::string path;
    unsigned revision = 0;

    bool operator==(const Location&) const = default;
};

template <class Settings>
Property location(Location Settings::*member, const char* name, const char* help)
{
    Property property = text(&Location::path, name, help);
    property.set = [member](std::any& settings, const GValue* value) {
        Location& own = std::any_cast<Settings&>(settings).*member;
        own = {g_value_get_string(value) ? g_value_get_string(value) : "", own.revision + 1};
    };
    property.get = [member, get = property.get](const std::any& settings, GValue* value) {
        get(std::any_cast<const Settings&>(settings).*member, value);
    };
    return property;
}

/// Throws an error that names the file and the cause. A pipe is refused, as it could wait for ever.
std::ifstream open_input_file(const std::string& path);

/// Loads something whenever its `Source` changes. A failure is an error until one load has
/// succeeded. After that it is a warning, once, and the last good result stays.
template <class Source> class Reloader {
public:
    /// `what` names the result in that warning. `load` throws, or replaces the result.
    template <class Load>
    void follow(Stream& stream, const char* what, const Source& source, const Load& load)
    {
        if (has_result_ && source == source_)
            return;
        source_ = source;
        try {
            load();
            has_result_ = true;
        } catch (const Error& error) {
            if (!has_result_)
                throw;
            stream.warn({error.kind,
                         std::string("The last good ") + what + " goes on. " + error.what(),
                         error.detail, error.place});
        }
    }

private:
    Source source_{};
    bool has_result_ = false;
};

} // namespace ocl
