// One stream's kernel objects, by file, defines and formats. They cannot be shared, since setting
// an argument is not thread-safe. For one thread at a time.
#pragma once

#include "device/context.hpp"
#include "device/opencl.hpp"
#include "video/source.hpp"

#include <functional>
#include <unordered_map>

namespace ocl {

class Kernels {
public:
    struct Built {
        cl::Kernel kernel;
        std::size_t largest_group = 0;
    };

    explicit Kernels(Context& context) : context_(context) {}

    /// Builds the program if need be.
    Built& get(const Kernel& kernel, std::span<const KernelFormat> formats, bool reads_images);

    /// Called before a program is built or loaded. It may throw.
    std::function<void()> before_build = [] {};

private:
    Context& context_;
    std::unordered_map<std::string, Built> built_;
    std::string key_;
};

} // namespace ocl
