// What the imitated device says about itself.
#include "driver_layer.hpp"

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <optional>
#include <string>

namespace test {
namespace {

std::string text(const char* words) { return {words, std::strlen(words) + 1}; }

template <class T> std::string bytes_of(T value)
{
    return {reinterpret_cast<const char*>(&value), sizeof value};
}

std::optional<std::string> answer(cl_device_info name)
{
    switch (name) {
    case CL_DEVICE_TYPE: // Tests that ask for the CPU still find it.
        return bytes_of<cl_device_type>(CL_DEVICE_TYPE_GPU | CL_DEVICE_TYPE_CPU);
    case CL_DEVICE_HOST_UNIFIED_MEMORY:
        return bytes_of<cl_bool>(CL_TRUE);
    case CL_DEVICE_VERSION:
        return text(imitates("clover") ? "OpenCL 1.1 Mesa 22.3.6" : "OpenCL 3.0");
    case CL_DEVICE_OPENCL_C_VERSION:
        return text(imitates("clover") || imitates("opencl-c-1.1") ? "OpenCL C 1.1"
                                                                   : "OpenCL C 1.2");
    case CL_DEVICE_PROFILE:
        return text(imitates("intel") || imitates("clover") ? "FULL_PROFILE" : "EMBEDDED_PROFILE");
    case CL_DEVICE_EXTENSIONS:
        if (imitates("mali"))
            return text("cles_khr_int64 cl_arm_import_memory cl_arm_import_memory_dma_buf");
        if (imitates("intel"))
            return text("cl_khr_external_memory");
        return text(imitates("no-long") ? "" : "cles_khr_int64");
    case CL_DEVICE_SINGLE_FP_CONFIG:
        return bytes_of<cl_device_fp_config>(imitates("round-to-zero") ? CL_FP_ROUND_TO_ZERO
                                                                       : CL_FP_ROUND_TO_NEAREST);
    case CL_DEVICE_MAX_PARAMETER_SIZE:
        return bytes_of<std::size_t>(imitates("few-arguments") ? 256 : 1024);
    case CL_DEVICE_EXTERNAL_MEMORY_IMPORT_HANDLE_TYPES_KHR:
        if (imitates("intel"))
            return bytes_of<cl_uint>(CL_EXTERNAL_MEMORY_HANDLE_DMA_BUF_KHR);
        [[fallthrough]];
    default:
        return std::nullopt;
    }
}

cl_int get_device_info(cl_device_id device, cl_device_info name, size_t size, void* value,
                       size_t* used)
{
    const std::optional<std::string> bytes = answer(name);
    if (!bytes)
        return driver.clGetDeviceInfo(device, name, size, value, used);
    if (value && size < bytes->size())
        return CL_INVALID_VALUE;
    if (value)
        bytes->copy(static_cast<char*>(value), size);
    if (used)
        *used = bytes->size();
    return CL_SUCCESS;
}

} // namespace

Imitation imitation;

bool imitates(std::string_view name)
{
    const char* chosen = std::getenv("GST_OCL_TEST_DRIVER");
    return chosen && name == chosen;
}

void demand(bool condition, const char* rule)
{
    if (condition)
        return;
    std::fprintf(stderr, "A rule of the imitated driver is broken: %s.\n", rule);
    std::abort();
}

void install_hooks()
{
    layer.clGetDeviceInfo = get_device_info;
    hook_buffers();
    hook_imports();
}

} // namespace test

extern "C" [[gnu::visibility("default")]] test::Imitation* gst_ocl_test_imitation()
{
    return &test::imitation;
}
