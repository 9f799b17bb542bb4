#include "device/devices.hpp"

#include "device/error.hpp"
#include "device/fork.hpp"
#include "device/opencl.hpp"
#include "device/pocl_cache.hpp"

#include <glib.h>

#include <algorithm>
#include <mutex>
#include <tuple>

namespace ocl {
namespace {

constexpr const char* has_no_device = ": it has no device";
constexpr const char* install_a_driver =
    "Install your GPU's OpenCL driver (nvidia-opencl-icd; intel-opencl-icd; for AMD, ROCm's, or "
    "mesa-opencl-icd 23.1 or later with RUSTICL_ENABLE=radeonsi), or pocl-opencl-icd to run on the "
    "CPU.";

std::string lowered(std::string text)
{
    std::ranges::transform(text, text.begin(), g_ascii_tolower);
    return text;
}

bool fits(const Device& device, std::size_t index, const std::string& wish)
{
    guint64 number = 0;
    if (g_ascii_string_to_unsigned(wish.c_str(), 10, 0, 99, &number, nullptr))
        return number == index;
    if (wish == "gpu")
        return device.is_gpu;
    if (wish == "cpu")
        return device.is_cpu;
    return lowered(device.name + '\n' + device.platform).find(wish) != std::string::npos;
}

auto rank(const Device& device)
{
    return std::tuple(device.is_gpu, device.is_cpu, device.is_discrete, device.speed);
}

/// `text` is "OpenCL 1.1 ..." or "OpenCL C 1.1 ...", with the vendor's own words at the end.
bool is_before_version_1_2(const std::string& text)
{
    return g_regex_match_simple(R"(^OpenCL (C )?1\.[01]\b)", text.c_str(), {}, {});
}

/// Why our kernels cannot run on a device, or nothing. Most of these are limits that only the
/// embedded profile allows.
std::string find_shortcoming(const cl::Device& device)
{
    if (!device.getInfo<CL_DEVICE_AVAILABLE>() || !device.getInfo<CL_DEVICE_COMPILER_AVAILABLE>())
        return "it is unavailable or has no compiler";
    // OpenCL 1.0 cannot be asked for its version of OpenCL C.
    std::string version = device.getInfo<CL_DEVICE_VERSION>();
    if (!is_before_version_1_2(version))
        version = device.getInfo<CL_DEVICE_OPENCL_C_VERSION>();
    if (is_before_version_1_2(version))
        return "it has " + version + ", and the kernels need version 1.2";
    if (!device.getInfo<CL_DEVICE_ENDIAN_LITTLE>())
        return "it is big-endian";
    if (device.getInfo<CL_DEVICE_PROFILE>() == "EMBEDDED_PROFILE" &&
        device.getInfo<CL_DEVICE_EXTENSIONS>().find("cles_khr_int64") == std::string::npos)
        return "it has no 64-bit integers";
    if (!(device.getInfo<CL_DEVICE_SINGLE_FP_CONFIG>() & CL_FP_ROUND_TO_NEAREST))
        return "it cannot round to the nearest float";
    if (const std::size_t bytes = device.getInfo<CL_DEVICE_MAX_PARAMETER_SIZE>(); bytes < 1024)
        return "it allows a kernel " + std::to_string(bytes) +
               " bytes of arguments, and the kernels need 1024";
    return {};
}

void add_platform(Survey& survey, const cl::Platform& platform)
{
    std::string name = "A platform";
    try {
        name = platform.getInfo<CL_PLATFORM_NAME>();
        std::vector<cl::Device> devices;
        platform.getDevices(CL_DEVICE_TYPE_ALL, &devices);
        if (devices.empty())
            survey.skipped.push_back(name + has_no_device);
        for (const cl::Device& device : devices) {
            if (const std::string shortcoming = find_shortcoming(device); shortcoming.empty())
                survey.devices.push_back(describe_device(device()));
            else
                survey.skipped.push_back(device.getInfo<CL_DEVICE_NAME>() + " (" + name +
                                         "): " + shortcoming);
        }
    } catch (const cl::Error& error) {
        survey.skipped.push_back(name + ": " + error.what() + " failed with " +
                                 error_name(error.err()));
    }
}

} // namespace

Device describe_device(DeviceId id)
{
    claim_driver();
    const cl::Device device(id, true);
    const cl_device_type type = device.getInfo<CL_DEVICE_TYPE>();
    return {
        .id = id,
        .name = device.getInfo<CL_DEVICE_NAME>(),
        .platform = cl::Platform(device.getInfo<CL_DEVICE_PLATFORM>()).getInfo<CL_PLATFORM_NAME>(),
        .is_gpu = (type & CL_DEVICE_TYPE_GPU) != 0,
        .is_cpu = (type & CL_DEVICE_TYPE_CPU) != 0,
        .is_discrete = device.getInfo<CL_DEVICE_HOST_UNIFIED_MEMORY>() == CL_FALSE,
        .speed = std::uint64_t{device.getInfo<CL_DEVICE_MAX_COMPUTE_UNITS>()} *
                 device.getInfo<CL_DEVICE_MAX_CLOCK_FREQUENCY>(),
    };
}

Survey survey_devices()
{
    claim_driver();
    // PoCL answers "no device" to a thread that asks while another is still starting it.
    static std::mutex mutex;
    const std::scoped_lock lock(mutex);

    Survey survey;
    std::vector<cl::Platform> platforms;
    try {
        cl::Platform::get(&platforms);
    } catch (const cl::Error& error) {
        survey.skipped.push_back(std::string(error.what()) + " failed with " +
                                 error_name(error.err()));
    }
    for (const cl::Platform& platform : platforms)
        add_platform(survey, platform);
    return survey;
}

const Device& Survey::choose(const std::string& wish) const
{
    const Device* best = nullptr;
    std::string listing;
    for (std::size_t index = 0; index < devices.size(); ++index) {
        const Device& device = devices[index];
        if (fits(device, index, lowered(wish)) && (!best || rank(device) > rank(*best)))
            best = &device;
        listing +=
            "\n  " + std::to_string(index) + ": " + device.name + " (" + device.platform + ")";
    }
    if (best)
        return *best;

    std::string remedy;
    for (const std::string& reason : skipped) {
        listing += "\n  " + reason;
        if (const auto fault = find_pocl_cache_fault(reason.substr(0, reason.find(has_no_device))))
            remedy = fault->error.what();
    }
    if (devices.empty())
        throw Error(Error::Kind::no_device, "No OpenCL device was found. " +
                                                (remedy.empty() ? install_a_driver : remedy) +
                                                listing);
    if (!remedy.empty())
        listing += "\n" + remedy;
    throw Error(Error::Kind::no_device,
                "No OpenCL device matches \"" + wish +
                    "\". Set `device` or GST_OCL_DEVICE to gpu, cpu, or the index or part of the "
                    "name of one of these:" +
                    listing);
}

std::string wish_or_default(const std::string& wish)
{
    const char* fallback = g_getenv("GST_OCL_DEVICE");
    return wish.empty() && fallback ? fallback : wish;
}

} // namespace ocl
