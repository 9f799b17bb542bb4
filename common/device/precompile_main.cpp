// gst-ocl-precompile DEVICE OPTIONS FILE: puts a program's machine code in PoCL's cache. The
// library runs it, for the reason in precompile.hpp.
#include "device/opencl.hpp"
#include "device/pocl_cache.hpp"

#include <fstream>
#include <iostream>
#include <sstream>

namespace {

bool precompile(const std::string& device_name, const char* options, const std::string& source)
{
    std::vector<cl::Platform> platforms;
    cl::Platform::get(&platforms);
    std::vector<cl::Device> devices;
    for (const cl::Platform& platform : platforms)
        if (platform.getInfo<CL_PLATFORM_NAME>() == ocl::pocl_platform)
            platform.getDevices(CL_DEVICE_TYPE_ALL, &devices);
    for (const cl::Device& device : devices)
        if (device.getInfo<CL_DEVICE_NAME>() == device_name) {
            const cl::Program program(cl::Context(device), source);
            program.build({device}, options);
            return !program.getInfo<CL_PROGRAM_BINARIES>().empty();
        }
    return false;
}

} // namespace

int main(int count, char** words)
{
    // Asked for a binary, PoCL then also compiles for the work-group that most kernels use on a
    // CPU.
    setenv("POCL_BINARY_SPECIALIZE_WG", "1-1-1-goffs0-smallgrid", 1);
    try {
        if (count != 4)
            throw std::invalid_argument("This program is for gst-opencl's own use.");
        std::ostringstream source;
        source << std::ifstream(words[3]).rdbuf();
        return precompile(words[1], words[2], source.str()) ? 0 : 1;
    } catch (const std::exception& error) {
        std::cerr << error.what() << '\n';
        return 1;
    }
}
