// The `border` property of the elements that are built on kernels/filters/matrix.cl.
#pragma once

#include "element/properties.hpp"

namespace ocl {

enum class Border { replicate, zero };

template <class Settings> Property border_property(Border Settings::*member)
{
    return choice(member, "border", "What lies outside the frame", "GstOclBorder",
                  {{"replicate", "The nearest pixel"}, {"zero", "Black"}});
}

} // namespace ocl
