// One OpenCL context on one device, with what its users share: programs, idle storage and the
// news of a failure. Thread-safe.
#pragma once

#include "device/devices.hpp"
#include "device/error.hpp"
#include "device/storage.hpp"
#include "device/traits.hpp"

#include <atomic>
#include <deque>
#include <memory>
#include <mutex>
#include <optional>
#include <span>

struct _cl_context;

namespace cl {
class Context;
class Device;
} // namespace cl

namespace ocl {

class Programs;

enum class Stage { upload, kernel, download };

/// Totals since the context was made.
struct Counters {
    std::atomic<std::uint64_t> uploads;
    std::atomic<std::uint64_t> downloads;
    std::atomic<std::uint64_t> host_copies;
    std::atomic<std::uint64_t> allocations;
    std::atomic<std::uint64_t> launches;
    std::atomic<std::uint64_t> imports;       // Of another API's memory.
    std::atomic<std::uint64_t> device_copies; // By that API, of memory that cannot be imported.
};

class Context : public std::enable_shared_from_this<Context> {
public:
    /// The process's context for a device, made anew if there is none or it has failed.
    static std::shared_ptr<Context> shared(const Device& device);

    /// Adopts an application's context, or with `handle` null makes one.
    Context(Device device, _cl_context* handle);
    ~Context();

    const Device& device() const { return device_; }
    bool is_adopted() const { return is_adopted_; }
    const Traits& traits() const { return traits_; }
    Counters& counters() { return counters_; }
    const cl::Context& handle() const;
    const cl::Device& device_handle() const;
    Programs& programs();

    /// The least used of a few queues. Every call costs NVIDIA's driver more for each queue that is
    /// at work, so many streams on a GPU must share them.
    std::shared_ptr<const cl::CommandQueue> shared_queue(Stage stage);

    /// For mapping pinned memory. It never waits for a kernel.
    const cl::CommandQueue& pinning_queue() const;

    /// Throws if the device allows no buffer of this size.
    void check_size(std::size_t size) const;

    /// Blank storage, which comes back here for reuse when its last owner lets go.
    StorageRef allocate(std::size_t size);

    /// Frees the storage that waits for reuse, and says whether there was any.
    bool free_idle_storage();

    /// Read-only storage over host bytes that `owner` keeps alive. Null where that cannot be done
    /// in place: the driver would copy or refuses them, or a part of them is wrapped already.
    StorageRef wrap(std::span<std::byte> bytes, std::shared_ptr<void> owner);

    /// Once a command has failed, every user of the context stops with that error.
    /// The result is that first error.
    Error fail(const Error& error);
    bool has_failed() const { return has_failed_; }
    void check() const;

private:
    struct Handles;
    struct Wrapped {
        std::span<std::byte> bytes;
        std::weak_ptr<Storage> storage;
    };

    void recycle(std::unique_ptr<Storage> storage);

    Device device_;
    bool is_adopted_;
    std::unique_ptr<Handles> handles_;
    Traits traits_{};
    Counters counters_{};
    std::atomic<bool> has_failed_ = false;

    mutable std::mutex mutex_;
    std::optional<Error> failure_;
    std::vector<Wrapped> wrapped_;
    std::deque<std::unique_ptr<Storage>> idle_;
};

} // namespace ocl
