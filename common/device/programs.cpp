#include "device/programs.hpp"

#include "base/log.hpp"
#include "device/error.hpp"
#include "device/pocl_cache.hpp"
#include "device/precompile.hpp"
#include "device/program_file.hpp"

#include <glib/gstdio.h>

#include <fstream>
#include <utility>

namespace ocl {
namespace {

/// Asked for a binary, PoCL compiles each kernel a second time, for work-groups of any size. So
/// that is left to another process, unless the user has named a folder that is to be filled.
bool saves_later(std::string_view platform)
{
    return platform == pocl_platform && !g_getenv("GST_OCL_CACHE_DIR");
}

/// Empty where there is to be no disk cache.
std::filesystem::path cache_folder(std::string_view platform, std::string_view driver)
{
    // PoCL 6 can abort the process when it is asked for a binary (its issue 1608).
    if (driver.find("PoCL 6.") != std::string_view::npos)
        return {};
    if (const char* chosen = g_getenv("GST_OCL_CACHE_DIR"))
        return chosen;
    if (saves_later(platform) && (build_jobs() == 1 || !pocl_keeps_kernels()))
        return {};
    return std::filesystem::path(g_get_user_cache_dir()) / "gst-opencl";
}

/// PoCL cannot be asked what its cache holds, so an empty file there stands for each program.
std::filesystem::path mark_in_pocl_cache(const std::string& key)
{
    return pocl_folder() / ("gst-opencl-" + key);
}

} // namespace

Programs::Programs(cl::Context context, cl::Device device)
    : context_(std::move(context)), device_(std::move(device)),
      platform_(cl::Platform(device_.getInfo<CL_DEVICE_PLATFORM>()).getInfo<CL_PLATFORM_NAME>()),
      driver_(cl::Platform(device_.getInfo<CL_DEVICE_PLATFORM>()).getInfo<CL_PLATFORM_VERSION>() +
              device_.getInfo<CL_DEVICE_NAME>() + device_.getInfo<CL_DRIVER_VERSION>() +
              build_options),
      folder_(cache_folder(platform_, driver_))
{
}

Programs::Entry& Programs::entry_for(const std::string& key)
{
    const std::scoped_lock lock(mutex_);
    return entries_[key];
}

cl::Program Programs::get(const std::string& source, const std::string& name,
                          const std::function<void(bool is_cached)>& before)
{
    const std::string key = digest(driver_ + source);
    if (before)
        before(is_on_disk(key));
    Entry& entry = entry_for(key);
    const std::scoped_lock lock(entry.mutex);
    if (entry.program())
        return entry.program;
    const gint64 start = g_get_monotonic_time();
    if (!folder_.empty())
        entry.program = load(folder_ / key);
    const bool is_cached = entry.program() != nullptr;
    if (!is_cached) {
        if (Precompiling::is_wanted() && platform_ == pocl_platform) {
            const Precompiler precompiler(device_, {source}, Precompiler::Goal::machine_code);
            if (!precompiler.wait_until_ready() || !precompiler.build(0))
                GST_WARNING("could not precompile, so streams may pause");
        }
        entry.program = compile(source, build_options);
        note_built(entry.program, source, key);
    }
    GST_INFO("%s the program %s (%.8s) in %.0f ms", is_cached ? "loaded" : "built", name.c_str(),
             key.c_str(), double(g_get_monotonic_time() - start) / 1000);
    return entry.program;
}

void Programs::note_built(const cl::Program& program, const std::string& source,
                          const std::string& key)
{
    if (platform_ == pocl_platform && pocl_keeps_kernels())
        std::ofstream{mark_in_pocl_cache(key)};
    if (folder_.empty())
        return;
    if (!saves_later(platform_))
        return save_binary(program, folder_ / key);
    const std::scoped_lock lock(mutex_);
    unsaved_.push_back(source);
}

void Programs::save_in_background()
{
    std::unique_lock lock(mutex_);
    const std::vector<std::string> sources = std::exchange(unsaved_, {});
    lock.unlock();
    if (sources.empty() || g_mkdir_with_parents(folder_.c_str(), 0700) != 0 ||
        g_access(folder_.c_str(), W_OK) != 0)
        return;
    std::vector<std::string> paths;
    for (const std::string& source : sources)
        paths.push_back(folder_ / digest(driver_ + source));
    const Precompiler unattended(device_, sources, Precompiler::Goal::file, paths);
}

bool Programs::is_on_disk(const std::string& key) const
{
    const auto exists = [](const std::filesystem::path& file) {
        return g_file_test(file.c_str(), G_FILE_TEST_EXISTS) != 0;
    };
    return (!folder_.empty() && exists(folder_ / key)) ||
           (platform_ == pocl_platform && pocl_keeps_kernels() && exists(mark_in_pocl_cache(key)));
}

bool Programs::claim_first_build(const std::string& source)
{
    const std::string key = digest(driver_ + source);
    const bool has_cache = platform_ == pocl_platform ? pocl_keeps_kernels() : !folder_.empty();
    // A fault is reported by get(), before anything has tried to write.
    if (!has_cache || is_on_disk(key) || find_pocl_cache_fault(platform_))
        return false;
    const std::scoped_lock lock(mutex_);
    return entries_.try_emplace(key).second;
}

void Programs::unless_started(const std::string& source, const std::function<void()>& precompile)
{
    Entry& entry = entry_for(digest(driver_ + source));
    if (const std::unique_lock lock(entry.mutex, std::try_to_lock); lock && !entry.program())
        precompile();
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
    const std::string binary = load_binary(path);
    if (binary.empty())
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
