// One stream's kernel objects, by file, defines and formats. They cannot be shared, since setting
// an argument is not thread-safe. For one thread at a time.
#pragma once

#include "device/context.hpp"
#include "device/parallel_build.hpp"
#include "video/source.hpp"

#include <functional>
#include <unordered_map>

namespace ocl {

class Kernels {
public:
    struct Built {
        cl::Kernel kernel;
        std::size_t largest_group = 0;
        std::string source; // Until it is built.
    };

    explicit Kernels(Context& context) : context_(context) {}

    /// Builds the program if need be. Null if the launch is to be left out of a dry run.
    Built* get(const Kernel& kernel, std::span<const KernelFormat> formats, bool reads_images);

    /// In a dry run, get() notes each program that no cache holds, and does not build it.
    /// From the first of those on, every launch is left out.
    void start_dry_run() { is_dry_run_ = true; }
    bool leaves_launches_out() const { return !noted_sources_.empty(); }

    /// Starts building the noted programs. Null if there were none.
    std::unique_ptr<ParallelBuild> end_dry_run();

    /// Called before a program is built or loaded. It may throw.
    std::function<void(bool is_cached)> before_build = [](bool) {};

private:
    Context& context_;
    std::unordered_map<std::string, Built> built_;
    std::string key_;
    bool is_dry_run_ = false;
    std::vector<std::string> noted_sources_, noted_names_;
};

} // namespace ocl
