// Compiled programs, kept in memory and on disk by the hash of their source. Thread-safe.
#pragma once

#include "device/opencl.hpp"

#include <filesystem>
#include <functional>
#include <map>
#include <mutex>
#include <string>
#include <vector>

namespace ocl {

class Programs {
public:
    Programs(cl::Context context, cl::Device device);

    const cl::Device& device() const { return device_; }
    const std::string& platform() const { return platform_; }

    /// Throws an Error with the compiler's log. Share the program, never its kernels. `name`
    /// is for the log. `before` is first told whether a disk cache holds the program, and may
    /// throw.
    cl::Program get(const std::string& source, const std::string& name,
                    const std::function<void(bool is_cached)>& before = {});

    /// Whether the program is known to be in no cache. Only one caller is told so, so that streams
    /// that start together do not each set about building it.
    bool claim_first_build(const std::string& source);

    /// Calls `precompile` unless get() has started on this program. Meanwhile get() waits.
    void unless_started(const std::string& source, const std::function<void()>& precompile);

    /// Has another process add to our disk cache the programs whose binaries take long to get.
    void save_in_background();

    /// Compiles with no cache, for source that is seldom seen twice.
    cl::Program compile(const std::string& source, const char* options) const;

private:
    struct Entry {
        std::mutex mutex;
        cl::Program program;
    };

    Entry& entry_for(const std::string& key);
    bool is_on_disk(const std::string& key) const;
    void note_built(const cl::Program& program, const std::string& source, const std::string& key);
    void check_driver_cache() const;
    cl::Program load(const std::string& path) const;

    cl::Context context_;
    cl::Device device_;
    std::string platform_;
    std::string driver_;           // Everything outside the source that a binary depends on.
    std::filesystem::path folder_; // Empty where there is to be no disk cache.
    std::mutex mutex_;
    std::map<std::string, Entry> entries_;
    std::vector<std::string> unsaved_; // Sources, until save_in_background().
};

} // namespace ocl
