// Launches kernels for one stream. It builds each program when it is first used, uploads what the
// kernels read, and orders them after whatever else uses their buffers. Nothing here waits for the
// device. For one thread at a time.
#pragma once

#include "device/context.hpp"
#include "video/source.hpp"

#include <cstring>
#include <functional>
#include <variant>

namespace cl {
class CommandQueue;
class Event;
} // namespace cl

namespace ocl {

/// How kernels read frames.
enum class Access { automatic, buffer, image };

/// Marks an argument that the kernel writes.
template <class T> struct Into {
    const T& target;
};
template <class T> Into<T> into(const T& target) { return {target}; }

/// A `local` pointer argument.
struct LocalMemory {
    std::size_t bytes;
};

/// One argument of a kernel. It refers to its value, so it lasts only as long as the call.
struct Argument {
    struct Bytes {
        const void* data;
        std::size_t size;
    };

    Argument(const Frame& frame) : value(&frame) {}                        // SOURCE(name)
    Argument(Into<Frame> frame) : value(&frame.target), use(Use::write) {} // TARGET(name)
    Argument(const StorageRef& buffer) : value(&buffer) {} // A global pointer, or null.
    Argument(Into<StorageRef> buffer) : value(&buffer.target), use(Use::write) {}
    Argument(LocalMemory memory) : value(Bytes{nullptr, memory.bytes}) {}

    /// Floating-point numbers go as float; integers, enums and bools as int; arrays and structs as
    /// they are.
    template <class T>
    requires std::is_trivially_copyable_v<T> Argument(const T& plain)
    {
        if constexpr (std::is_floating_point_v<T>)
            value = float(plain);
        else if constexpr (std::is_integral_v<T> || std::is_enum_v<T>)
            value = int(plain);
        else
            value = Bytes{&plain, sizeof plain};
    }

    std::variant<int, float, Bytes, const StorageRef*, const Frame*> value;
    Use use = Use::read;
};

/// What becomes of a work-group that is larger than the kernel allows. That limit falls with the
/// registers that the kernel uses, and may be far below the device's.
enum class Oversized {
    fails,
    keeps_items,  // The group shrinks, and there are more groups.
    keeps_groups, // The group shrinks, and its work-items loop over the group's share of the work.
};

/// Work-items in two dimensions. They are rounded up to whole groups, so kernels check their ids.
struct Range {
    int width;
    int height = 1;
    int group_width = 0; // 0 for the device's usual group, which shrinks to what the kernel allows.
    int group_height = 1;
    Oversized oversized = Oversized::fails;
};

/// Microseconds that the device spent on one batch.
struct Durations {
    double upload, kernel, download;
};

class Recorder {
public:
    /// `timed` makes take_timer() work, and slows every launch a little.
    explicit Recorder(std::shared_ptr<Context> context, bool timed = false);
    ~Recorder();

    Context& context() const { return *context_; }
    const Traits& traits() const { return context_->traits(); }
    Access access() const { return access_; }
    void set_access(Access access) { access_ = access; }

    /// Has `callback` called before each program is built or loaded. What it throws ends the
    /// launch.
    void call_before_builds(std::function<void(bool is_cached)> callback);

    /// Runs `body`, and builds the programs that it needs side by side. To find them, launches are
    /// left out from the first program that no cache holds, and read-backs give zeros. `undo` must
    /// then drop whatever `body` has worked out, and `body` runs again.
    void build_side_by_side(const std::function<void()>& body, const std::function<void()>& undo);

    /// Fills `out` by a kernel that uses DRAW. `out` is the kernel's first argument.
    template <class... Rest> void draw(const Kernel& kernel, const Frame& out, const Rest&... rest)
    {
        sweep(kernel, out.width, (out.height + 1) / 2, into(out), rest...);
    }

    /// Runs a kernel that uses EACH_BLOCK(x, width) on row get_global_id(1).
    template <class... Values>
    void sweep(const Kernel& kernel, int width, int rows, const Values&... values)
    {
        launch(kernel, blocks(width, rows), values...);
    }

    template <class... Values>
    void launch(const Kernel& kernel, Range range, const Values&... values)
    {
        const std::array<Argument, sizeof...(Values)> arguments{Argument(values)...};
        launch_with(kernel, range, arguments);
    }

    void launch_with(const Kernel& kernel, Range range, std::span<const Argument> arguments);

    /// The queue of the launches, for other commands that use `buffer` in this way. The first of
    /// them must wait for what this adds to `waits`.
    const cl::CommandQueue& queue_for(const StorageRef& buffer, Use how,
                                      std::vector<cl::Event>& waits);

    /// The range that sweep() uses.
    Range blocks(int width, int rows) const;

    /// Copies between frames of one size, in any formats. Only `out` may be a packed one.
    void copy(const Frame& in, const Frame& out);

    /// Blank device memory. It is reused once the last copy of the pointer is gone, so an effect
    /// may ask for it on every frame, or keep it from one to the next.
    StorageRef scratch(std::size_t bytes);
    Frame scratch(const GstVideoInfo& info);

    /// A small table for kernels to read. Keep it for as long as its values hold.
    template <class T> StorageRef table(const std::vector<T>& values)
    {
        StorageRef buffer = context_->allocate(values.size() * sizeof(T));
        std::memcpy(Mapped<std::byte>(buffer).data(), values.data(), buffer->size());
        return buffer;
    }

    /// Ends a batch of launches. Only then may the host, or another recorder, use their buffers.
    /// The fence is null if nothing was launched.
    SharedFence submit();

    /// Starts the download of a submitted buffer, so that a later map need not wait as long.
    SharedFence start_download(const StorageRef& buffer);

    /// Gives up the batch after an error, and waits for what was queued.
    void abandon() noexcept;

    /// Frees idle scratch memory, as after a change of size.
    void trim();

    /// The result waits for the commands since the last call. It is empty if none were timed.
    std::function<Durations()> take_timer();

private:
    struct State;

    void use(const StorageRef& buffer, Use how);
    void bind_frame(const Frame& frame, const KernelLayout& layout, Use how, bool as_images);

    std::shared_ptr<Context> context_;
    std::unique_ptr<State> state_;
    Access access_ = Access::automatic;
};

} // namespace ocl
