#include "device/precompile.hpp"

#include "base/log.hpp"
#include "device/pocl_cache.hpp"

#include <dlfcn.h>
#include <glib/gstdio.h>

#include <array>
#include <filesystem>

namespace ocl {
namespace {

thread_local bool is_wanted = false;

/// It lies beside the library in a build folder, and is installed in a folder below that.
std::filesystem::path find_program()
{
    Dl_info library{};
    if (dladdr(reinterpret_cast<void*>(&find_program), &library) == 0)
        return {};
    const std::filesystem::path folder = std::filesystem::path(library.dli_fname).parent_path();
    const std::filesystem::path installed = folder / "gst-opencl/gst-ocl-precompile";
    return g_file_test(installed.c_str(), G_FILE_TEST_EXISTS) ? installed
                                                              : folder / installed.filename();
}

} // namespace

Precompiling::Precompiling() { is_wanted = true; }
Precompiling::~Precompiling() { is_wanted = false; }

void Precompiling::if_wanted(const std::string& platform, const std::string& device,
                             const char* options, const std::string& source)
{
    if (!is_wanted || platform != pocl_platform)
        return;
    g_autoptr(GError) error = nullptr;
    g_autofree char* path = nullptr;
    if (const int file = g_file_open_tmp("gst-ocl-XXXXXX.cl", &path, &error); file >= 0) {
        g_close(file, nullptr);
        const std::filesystem::path program = find_program();
        std::array<const char*, 5> words{program.c_str(), device.c_str(), options, path, nullptr};
        int status = 0;
        if (g_file_set_contents(path, source.data(), gssize(source.size()), &error) &&
            g_spawn_sync(nullptr, const_cast<char**>(words.data()), nullptr,
                         GSpawnFlags(G_SPAWN_STDOUT_TO_DEV_NULL | G_SPAWN_STDERR_TO_DEV_NULL),
                         nullptr, nullptr, nullptr, nullptr, &status, &error))
            g_spawn_check_wait_status(status, &error);
        g_unlink(path);
    }
    if (error)
        GST_WARNING("could not precompile, so streams may pause: %s", error->message);
    else
        GST_INFO("precompiled in another process");
}

} // namespace ocl
