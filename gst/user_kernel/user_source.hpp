// The text of a user's kernel.
#pragma once

#include <string>

namespace ocl {

struct UserSource {
    static constexpr std::size_t largest_size = 1 << 20;

    std::string name; // For messages.
    std::string bytes;

    /// Reads no more of the file than it takes to see that it is too large.
    static UserSource from_file(const std::string& path);

    /// Without its byte-order mark, and in UTF-8 if that says UTF-16. Throws if it is too large, or
    /// not text.
    std::string text() const;
};

} // namespace ocl
