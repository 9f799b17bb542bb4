#include "device/context.hpp"

#include "device/fork.hpp"
#include "device/programs.hpp"
#include "device/shortage.hpp"

#include <algorithm>
#include <numeric>
#include <tuple>

namespace ocl {
namespace {

constexpr std::size_t most_shared_queues = 4; // Of each stage.
constexpr std::size_t most_idle_buffers = 64;

} // namespace

struct Context::Handles {
    cl::Device device;
    cl::Context context;
    cl::CommandQueue queue{context, device};
    Programs programs{context, device};
    std::map<Stage, std::vector<std::shared_ptr<const cl::CommandQueue>>> shared_queues{};
};

std::shared_ptr<Context> Context::shared(const Device& device)
{
    static std::mutex mutex;
    static std::map<DeviceId, std::weak_ptr<Context>> contexts;

    const std::scoped_lock lock(mutex);
    std::shared_ptr<Context> context = contexts[device.id].lock();
    if (!context || context->has_failed()) {
        context = std::make_shared<Context>(device, nullptr);
        contexts[device.id] = context;
    }
    return context;
}

Context::Context(Device device, cl_context handle)
    : device_(std::move(device)), is_adopted_(handle != nullptr)
{
    const cl::Device chosen(device_.id, true);
    handles_.reset(new Handles{chosen, handle ? cl::Context(handle, true) : cl::Context(chosen)});
    traits_ = find_traits(device_, handles_->queue);
}

Context::~Context()
{
    if (!is_driver_inherited())
        return;
    std::ignore = handles_.release();
    for (std::unique_ptr<Storage>& storage : idle_)
        std::ignore = storage.release();
}

const cl::Context& Context::handle() const { return handles_->context; }

const cl::Device& Context::device_handle() const { return handles_->device; }

std::shared_ptr<const cl::CommandQueue> Context::shared_queue(Stage stage)
{
    const std::scoped_lock lock(mutex_);
    auto& queues = handles_->shared_queues[stage];
    const auto users = [](const auto& queue) { return queue.use_count() - 1; };
    const auto quietest = std::ranges::min_element(queues, {}, users);
    if (quietest != queues.end() && (users(*quietest) == 0 || queues.size() == most_shared_queues))
        return *quietest;
    return queues.emplace_back(
        std::make_shared<cl::CommandQueue>(handles_->context, handles_->device));
}

const cl::CommandQueue& Context::pinning_queue() const { return handles_->queue; }

Programs& Context::programs() { return handles_->programs; }

void Context::check_size(std::size_t size) const
{
    if (size > traits_.largest_buffer)
        throw Error(Error::Kind::format,
                    "A frame needs a buffer of " + std::to_string(size >> 20) + " MiB, and " +
                        device_.name + " allows " + std::to_string(traits_.largest_buffer >> 20) +
                        " MiB. Use smaller frames, or choose another `device`.");
}

StorageRef Context::allocate(std::size_t size)
{
    check_size(size);
    std::unique_ptr<Storage> storage;
    {
        const std::scoped_lock lock(mutex_);
        const auto found = std::ranges::find(idle_, size, &Storage::size);
        if (found != idle_.end()) {
            storage = std::move(*found);
            idle_.erase(found);
        }
    }
    if (!storage)
        storage = retry_on_shortage(*this, [&] { return std::make_unique<Storage>(*this, size); });
    storage->discard();
    return {storage.release(), [self = shared_from_this()](Storage* unused) {
                self->recycle(std::unique_ptr<Storage>(unused));
            }};
}

void Context::recycle(std::unique_ptr<Storage> storage)
{
    // A decoder's open map has split it in two, which its next user should not pay for.
    if (traits_.shares_memory && !storage->is_stored_once())
        return;
    std::vector<std::unique_ptr<Storage>>
        evicted; // Freed after the lock: that waits for the device.
    const std::scoped_lock lock(mutex_);
    idle_.push_back(std::move(storage));
    std::size_t bytes = std::transform_reduce(idle_.begin(), idle_.end(), std::size_t{0},
                                              std::plus{}, std::mem_fn(&Storage::size));
    while (idle_.size() > most_idle_buffers || bytes > traits_.most_idle_bytes) {
        bytes -= idle_.front()->size();
        evicted.push_back(std::move(idle_.front()));
        idle_.pop_front();
    }
}

bool Context::free_idle_storage()
{
    std::deque<std::unique_ptr<Storage>> evicted; // Freed after the lock.
    const std::scoped_lock lock(mutex_);
    evicted.swap(idle_);
    return !evicted.empty();
}

StorageRef Context::wrap(std::span<std::byte> bytes, std::shared_ptr<void> owner)
{
    if (!traits_.wraps_memory || bytes.size() > traits_.largest_buffer)
        return nullptr;

    // Two CL buffers over the same bytes are undefined, so the branches of a tee share one.
    const std::scoped_lock lock(mutex_);
    std::erase_if(wrapped_, [](const Wrapped& entry) { return entry.storage.expired(); });
    for (const Wrapped& entry : wrapped_) {
        const bool overlaps = bytes.data() < entry.bytes.data() + entry.bytes.size() &&
                              entry.bytes.data() < bytes.data() + bytes.size();
        if (!overlaps)
            continue;
        if (entry.bytes.data() != bytes.data() || entry.bytes.size() != bytes.size())
            return nullptr;
        if (StorageRef storage = entry.storage.lock())
            return storage;
    }
    std::unique_ptr<Storage> made;
    try {
        made = std::make_unique<Storage>(*this, bytes);
    } catch (const cl::Error&) {
        return nullptr; // A GPU cannot reach every kind of page, such as those of a V4L2 device.
    }
    StorageRef storage(made.release(), [self = shared_from_this(),
                                        owner = std::move(owner)](Storage* unused) mutable {
        delete unused;
        // The weak reference above keeps this deleter alive, so it lets go by hand.
        owner.reset();
        self.reset();
    });
    wrapped_.push_back({bytes, storage});
    return storage;
}

Error Context::fail(const Error& error)
{
    const std::scoped_lock lock(mutex_);
    if (!failure_)
        failure_ = error;
    has_failed_ = true;
    return *failure_;
}

void Context::check() const
{
    if (has_failed_) {
        const std::scoped_lock lock(mutex_);
        throw Error(*failure_);
    }
}

} // namespace ocl
