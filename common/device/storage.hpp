// A run of bytes with a device side and a host side. It knows which side is current and which
// commands still use it, and transfers only when the other side asks. Thread-safe.
//
// On a device that shares the host's memory the two sides are the same bytes: on a CPU at all
// times, and on a GPU by turns, through OpenCL's map and unmap. Elsewhere the host side is made
// when it is first needed. Another API's memory has no host side.
#pragma once

#include "device/fence.hpp"

#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

namespace cl {
class Buffer;
} // namespace cl

namespace ocl {

class Context;
class Queues;
class Storage;
struct ExternalBuffer;

using StorageRef = std::shared_ptr<Storage>;

/// `write` keeps the contents: the caller may change only a part.
enum class Use { read, write };

class Storage {
public:
    static constexpr std::size_t host_alignment = 4096;

    /// Use Context::allocate, Context::wrap and external_storage(), which keep the context alive.
    Storage(Context& context, std::size_t size);
    Storage(Context& context, std::span<std::byte> foreign);
    Storage(Context& context, ExternalBuffer external);
    ~Storage();

    std::size_t size() const { return size_; }
    Context& context() const { return context_; }
    const cl::Buffer& handle() const;

    /// Whether the driver refuses every other command on handle(), such as a copy or a fill.
    bool is_for_kernels_only() const;

    /// Waits until the host may use the bytes. Maps nest, and the device may read during one.
    std::byte* map(Use use);
    void unmap(Use use);

    /// Declares the contents worthless, so that they are not transferred.
    void discard();

    /// Makes the contents zero when the device next uses them.
    void discard_to_zeros();

    /// Whether the two sides are the same bytes, so that nothing is transferred.
    bool is_stored_once();

    /// Whether the host wrote the current contents, which a kernel has yet to see.
    bool is_from_host();

    /// Makes the device side current, and adds what a command on the kernel queue must wait for.
    void prepare(Use use, Queues& queues, std::vector<cl::Event>& waits);

    /// Records that the commands up to `fence` use the device side.
    void note(Use use, const SharedFence& fence);

    /// Waits for the commands that have been noted, and ignores their failure.
    void wait_until_unused() noexcept;

    /// Starts making the host side current, or for another API's memory nothing. After the fence,
    /// if there is one, others may read the contents.
    SharedFence start_download(Queues& queues);

    /// A copy made on the device, or null where the host holds the contents as well.
    StorageRef clone_on_device();

private:
    struct Handles;

    enum class Sides { separate, same, mapped };

    std::byte* host();
    void start_map(Use use, const cl::CommandQueue& queue, Queues* queues);
    void end_map(const cl::CommandQueue& queue, Queues* queues);
    void take_from_host(Queues& queues);
    void download(const cl::CommandQueue& queue, Queues* queues);
    void add_waits(Use use, const cl::CommandQueue& queue, std::vector<cl::Event>& waits);
    void note_locked(Use use, const SharedFence& fence);

    Context& context_;
    std::size_t size_;
    std::unique_ptr<Handles> handles_;

    std::mutex mutex_;
    Sides sides_ = Sides::separate;
    std::byte* host_ = nullptr;
    std::optional<Use> mapped_for_; // OpenCL's map, which lasts until the device needs it to end.
    int open_maps_ = 0;             // Calls of map() that unmap() has yet to follow.
    bool host_is_newer_ = false;
    bool device_is_newer_ = false;
    bool wants_zeros_ = false;
    SharedFence written_;              // The last write to the device side.
    std::vector<SharedFence> readers_; // Reads of it since then, the last of each stream's queue.
    SharedFence uploaded_;             // Until then a transfer reads the host side,
    SharedFence downloaded_;           // and until then one writes it.
};

/// The host side of a buffer, for as long as this object lives.
template <class T> class Mapped : public std::span<T> {
public:
    explicit Mapped(StorageRef buffer)
        : std::span<T>(reinterpret_cast<T*>(buffer->map(use)), buffer->size() / sizeof(T)),
          buffer_(std::move(buffer))
    {
    }
    Mapped(const Mapped&) = delete;
    Mapped& operator=(const Mapped&) = delete;
    ~Mapped() { buffer_->unmap(use); }

private:
    static constexpr Use use = std::is_const_v<T> ? Use::read : Use::write;
    StorageRef buffer_;
};

} // namespace ocl
