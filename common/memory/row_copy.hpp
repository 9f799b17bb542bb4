// Copies rows of bytes, on several threads where there are many: one thread cannot fill a PCIe
// link.
#pragma once

#include <cstddef>

namespace ocl {

struct Rows {
    const std::byte* from;
    std::ptrdiff_t from_stride;
    std::byte* to;
    std::ptrdiff_t to_stride;
    int bytes; // In each row.
    int count;
};

void copy_rows(const Rows& rows);

} // namespace ocl
