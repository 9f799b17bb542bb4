// The exception of the whole library. Its message is written for the user: a cause and a remedy.
#pragma once

#include <stdexcept>
#include <string>

namespace ocl {

/// Where in the source something is called from. Clang 14 has no std::source_location.
struct SourcePlace {
    SourcePlace(const char* file = __builtin_FILE(), const char* function = __builtin_FUNCTION(),
                int line = __builtin_LINE())
        : file(file), function(function), line(line)
    {
    }

    const char* file;
    const char* function;
    int line;
};

class Error : public std::runtime_error {
public:
    enum class Kind {
        no_device, // No driver, or none of its devices fits.
        device,    // An OpenCL call failed; the context may be unusable.
        build,     // A kernel did not compile.
        settings,  // A property has a value that cannot be used.
        file,      // A file cannot be read or written.
        format,    // The stream is of a kind that cannot be handled.
        bad_frame, // One buffer is damaged. It is dropped and the stream goes on.
    };

    Error(Kind kind, const std::string& message, std::string detail = {}, SourcePlace place = {})
        : std::runtime_error(message), kind(kind), detail(std::move(detail)), place(place)
    {
    }

    Kind kind;
    std::string detail;     // For the debug string, such as a compiler's log.
    SourcePlace place;      // Where it was thrown.
    unsigned id = new_id(); // The same in copies, so that one failure can be reported once.

private:
    static unsigned new_id();
};

/// For example "CL_OUT_OF_RESOURCES".
std::string error_name(int code);

/// The exception that is being handled, whatever its type. Call it inside a catch block.
Error current_error();

} // namespace ocl
