// Surviving a shortage of memory for which the context's own idle storage is to blame.
#pragma once

#include "device/context.hpp"
#include "device/opencl.hpp"

namespace ocl {

/// Runs `allocate`. If memory runs out, this frees the idle storage and runs it once more. Many
/// drivers allocate a buffer only when a command first uses it, so commands need this too.
template <class Function> auto retry_on_shortage(Context& context, Function allocate)
{
    try {
        return allocate();
    } catch (const cl::Error& error) {
        const bool is_shortage = error.err() == CL_MEM_OBJECT_ALLOCATION_FAILURE ||
                                 error.err() == CL_OUT_OF_RESOURCES ||
                                 error.err() == CL_OUT_OF_HOST_MEMORY;
        if (!is_shortage || !context.free_idle_storage())
            throw;
    } catch (const std::bad_alloc&) {
        if (!context.free_idle_storage())
            throw;
    }
    return allocate();
}

} // namespace ocl
