// Middlebury's .flo files: "PIEH", the width and height as int32, then float32 (u, v) pairs, all
// little-endian. Everything here throws an Error that names the file.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace ocl {

struct FloFile {
    int width;
    int height;
    std::vector<float> pairs;
};

FloFile read_flo(const std::string& path);
void write_flo(const std::string& path, int width, int height, std::span<const float> pairs);

/// `pattern` with `index` in place of its %d or %05d, if it has one, and % in place of %%.
std::string numbered_path(const std::string& pattern, std::uint64_t index);

} // namespace ocl
