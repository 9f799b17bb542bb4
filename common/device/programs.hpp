// Compiled programs, kept in memory and on disk by the hash of their source. Thread-safe.
#pragma once

#include "device/opencl.hpp"

#include <map>
#include <mutex>
#include <string>

namespace ocl {

class Programs {
public:
    Programs(cl::Context context, cl::Device device);

    /// Throws an Error with the compiler's log. Share the program, never its kernels. `name`
    /// is for the log.
    cl::Program get(const std::string& source, const std::string& name);

    /// Compiles with no cache, for source that is seldom seen twice.
    cl::Program compile(const std::string& source, const char* options) const;

private:
    struct Entry {
        std::mutex mutex;
        cl::Program program;
    };

    void check_driver_cache() const;
    cl::Program load(const std::string& path) const;

    cl::Context context_;
    cl::Device device_;
    std::string platform_;
    std::string driver_; // Everything outside the source that a binary depends on.
    std::mutex mutex_;
    std::map<std::string, Entry> entries_;
};

} // namespace ocl
