#include "device/programs.hpp"

#include "base/log.hpp"
#include "device/error.hpp"
#include "device/pocl_cache.hpp"
#include "device/precompile.hpp"

#include <glib.h>

#include <filesystem>

namespace ocl {
namespace {

// OpenCL C 1.2 is the default. Asked for it by name, PoCL 7 declares no image functions.
constexpr const char* build_options = "-cl-denorms-are-zero -cl-no-signed-zeros -w";
constexpr std::size_t digest_length = 64;

std::string digest(std::string_view bytes)
{
    g_autofree char* text =
        g_compute_checksum_for_string(G_CHECKSUM_SHA256, bytes.data(), gssize(bytes.size()));
    return text;
}

/// Empty where there is to be no disk cache.
std::filesystem::path cache_folder(std::string_view platform, std::string_view driver)
{
    // Asked for a binary, PoCL compiles each kernel a second time, for work-groups of any size, and
    // in version 6 that can abort the process (its issue 1608). It has a cache of its own.
    if (driver.find("PoCL 6.") != std::string_view::npos)
        return {};
    if (const char* chosen = g_getenv("GST_OCL_CACHE_DIR"))
        return chosen;
    if (platform == pocl_platform)
        return {};
    return std::filesystem::path(g_get_user_cache_dir()) / "gst-opencl";
}

/// A file is the binary's SHA-256 in hexadecimal, then the binary. Failure only costs time later.
void save(const cl::Program& program, const std::filesystem::path& path)
{
    if (g_mkdir_with_parents(path.parent_path().c_str(), 0700) != 0)
        return;
    // An application's context may hold more devices; only ours has a binary.
    for (const auto& binary : program.getInfo<CL_PROGRAM_BINARIES>()) {
        if (binary.empty())
            continue;
        std::string contents(binary.begin(), binary.end());
        contents.insert(0, digest(contents));
        g_file_set_contents(path.c_str(), contents.data(), gssize(contents.size()), nullptr);
    }
}

} // namespace

Programs::Programs(cl::Context context, cl::Device device)
    : context_(std::move(context)), device_(std::move(device)),
      platform_(cl::Platform(device_.getInfo<CL_DEVICE_PLATFORM>()).getInfo<CL_PLATFORM_NAME>()),
      driver_(cl::Platform(device_.getInfo<CL_DEVICE_PLATFORM>()).getInfo<CL_PLATFORM_VERSION>() +
              device_.getInfo<CL_DEVICE_NAME>() + device_.getInfo<CL_DRIVER_VERSION>() +
              build_options)
{
}

cl::Program Programs::get(const std::string& source, const std::string& name)
{
    const std::string key = digest(driver_ + source);
    std::unique_lock table_lock(mutex_);
    Entry& entry = entries_[key];
    table_lock.unlock();

    const std::scoped_lock lock(entry.mutex);
    const std::filesystem::path folder = cache_folder(platform_, driver_);
    if (entry.program())
        return entry.program;
    const gint64 start = g_get_monotonic_time();
    if (!folder.empty())
        entry.program = load(folder / key);
    const bool is_cached = entry.program() != nullptr;
    if (!is_cached) {
        Precompiling::if_wanted(platform_, device_.getInfo<CL_DEVICE_NAME>(), build_options,
                                source);
        entry.program = compile(source, build_options);
        if (!folder.empty())
            save(entry.program, folder / key);
    }
    GST_INFO("%s the program %s (%.8s) in %.0f ms", is_cached ? "loaded" : "built", name.c_str(),
             key.c_str(), double(g_get_monotonic_time() - start) / 1000);
    return entry.program;
}

cl::Program Programs::compile(const std::string& source, const char* options) const
{
    check_driver_cache();
    cl::Program program(context_, source);
    const cl_int status = clBuildProgram(program(), 1, &device_(), options, nullptr, nullptr);
    if (status != CL_SUCCESS)
        check_driver_cache();
    if (status == CL_BUILD_PROGRAM_FAILURE)
        throw Error(Error::Kind::build,
                    "clBuildProgram failed with CL_BUILD_PROGRAM_FAILURE. The debug text has the "
                    "compiler's log. Update the OpenCL driver, or choose another `device`.",
                    program.getBuildInfo<CL_PROGRAM_BUILD_LOG>(device_));
    if (status != CL_SUCCESS)
        throw cl::Error(status, "clBuildProgram");
    return program;
}

void Programs::check_driver_cache() const
{
    if (const std::optional<CacheFault> fault = find_pocl_cache_fault(platform_))
        throw Error(fault->error);
}

cl::Program Programs::load(const std::string& path) const
{
    g_autofree char* bytes = nullptr;
    gsize size = 0;
    if (!g_file_get_contents(path.c_str(), &bytes, &size, nullptr) || size <= digest_length)
        return {};
    const std::string_view contents(bytes, size);
    const std::string_view binary = contents.substr(digest_length);
    if (!contents.starts_with(digest(binary)))
        return {};
    // A binary is unpacked into the driver's cache too, unless a read-only one already holds it.
    if (const auto fault = find_pocl_cache_fault(platform_); fault && !fault->is_read_only)
        throw Error(fault->error);
    try {
        cl::Program program(context_, {device_}, {{binary.begin(), binary.end()}});
        program.build({device_}, build_options);
        return program;
    } catch (const cl::Error&) {
        return {};
    }
}

} // namespace ocl
