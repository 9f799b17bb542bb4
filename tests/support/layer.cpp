#include "layer.hpp"

#include <algorithm>
#include <cstring>

using namespace test;

Table test::driver;
Table test::layer;

cl_int clGetLayerInfo(cl_layer_info name, size_t /*size*/, void* value, size_t* used)
{
    if (name != CL_LAYER_API_VERSION)
        return CL_INVALID_VALUE;
    if (value)
        *static_cast<cl_layer_api_version*>(value) = CL_LAYER_API_VERSION_100;
    if (used)
        *used = sizeof(cl_layer_api_version);
    return CL_SUCCESS;
}

cl_int clInitLayer(cl_uint entries, const Table* target, cl_uint* own_entries, const Table** own)
{
    std::memcpy(&driver, target, std::min(entries * sizeof(void*), sizeof driver));
    layer = driver;
    install_hooks();
    *own_entries = sizeof layer / sizeof(void*);
    *own = &layer;
    return CL_SUCCESS;
}
