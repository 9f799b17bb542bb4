// What the parts of ocldeinterlace share: a field and the fields around it.
#pragma once

#include "video/frame.hpp"

namespace ocl {

struct FieldRows {
    Frame frame; // It has half the height, and is as in_one_buffer() leaves it.
    int parity;  // 0 for a top field, 1 for a bottom one.
};

/// Where the stream has no field on one side, another stands in for it.
struct FieldWindow {
    const FieldRows& own;
    const FieldRows& previous;
    const FieldRows& next;    // It has the parity of `previous`.
    const FieldRows& earlier; // It is two fields back.
};

} // namespace ocl
