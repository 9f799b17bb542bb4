#include "device/storage.hpp"

#include "device/external.hpp"
#include "device/queues.hpp"

#include <algorithm>
#include <cstdlib>

namespace ocl {

struct Storage::Handles {
    std::unique_ptr<void, decltype(&std::free)> allocation{nullptr, std::free};
    std::optional<ExternalBuffer> external;
    cl::Buffer device;
    cl::Buffer pinned;
};

Storage::Storage(Context& context, std::size_t size)
    : context_(context), size_(size), handles_(std::make_unique<Handles>())
{
    ++context.counters().allocations;
    if (!context.traits().shares_memory) {
        handles_->device = cl::Buffer(context.handle(), CL_MEM_READ_WRITE, size);
        return;
    }
    const std::size_t pages = (size + host_alignment - 1) / host_alignment;
    handles_->allocation.reset(std::aligned_alloc(host_alignment, pages * host_alignment));
    if (!handles_->allocation)
        throw std::bad_alloc();
    host_ = static_cast<std::byte*>(handles_->allocation.get());
    handles_->device = cl::Buffer(context.handle(), CL_MEM_USE_HOST_PTR, size, host_);
}

Storage::Storage(Context& context, std::span<std::byte> foreign)
    : context_(context), size_(foreign.size()), handles_(std::make_unique<Handles>()),
      host_(foreign.data()), host_is_newer_(true)
{
    handles_->device =
        cl::Buffer(context.handle(), CL_MEM_READ_ONLY | CL_MEM_USE_HOST_PTR, size_, host_);
}

Storage::Storage(Context& context, ExternalBuffer external)
    : context_(context), size_(external.size), handles_(std::make_unique<Handles>())
{
    ++context.counters().imports;
    handles_->device = external.buffer;
    handles_->external = std::move(external);
}

Storage::~Storage()
{
    // The driver keeps a device buffer for commands that still use it, but not the host's bytes.
    if (!host_ && !handles_->external)
        return;
    readers_.insert(readers_.end(), {written_, uploaded_, downloaded_});
    for (const SharedFence& fence : readers_)
        if (fence)
            clWaitForEvents(1, &fence->event()());
    if (handles_->pinned()) {
        clEnqueueUnmapMemObject(context_.pinning_queue()(), handles_->pinned(), host_, 0, nullptr,
                                nullptr);
        clFinish(context_.pinning_queue()());
    }
}

const cl::Buffer& Storage::handle() const { return handles_->device; }

std::byte* Storage::host()
{
    if (handles_->external)
        throw Error(Error::Kind::format, "An imported frame can be read only by kernels.");
    if (!host_) {
        ++context_.counters().allocations;
        handles_->pinned = cl::Buffer(context_.handle(), CL_MEM_ALLOC_HOST_PTR, size_);
        host_ = static_cast<std::byte*>(context_.pinning_queue().enqueueMapBuffer(
            handles_->pinned, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0, size_));
    }
    return host_;
}

std::byte* Storage::map(Use use)
{
    std::vector<SharedFence> pending;
    std::unique_lock lock(mutex_);
    std::byte* bytes = host();
    if (context_.traits().shares_memory) {
        if (use == Use::write)
            pending = readers_;
        pending.push_back(written_);
    } else {
        if (device_is_newer_)
            download(written_->queue(), nullptr);
        pending = {downloaded_, use == Use::write ? uploaded_ : nullptr};
    }
    if (use == Use::write) {
        host_is_newer_ = true;
        wants_zeros_ = false;
    }
    lock.unlock();

    for (const SharedFence& fence : pending)
        if (fence)
            fence->wait();
    return bytes;
}

void Storage::unmap(Use use)
{
    const std::scoped_lock lock(mutex_);
    if (use == Use::write) {
        host_is_newer_ = true;
        device_is_newer_ = false;
    }
}

void Storage::discard()
{
    const std::scoped_lock lock(mutex_);
    host_is_newer_ = false;
    device_is_newer_ = false;
}

void Storage::discard_to_zeros()
{
    discard();
    const std::scoped_lock lock(mutex_);
    wants_zeros_ = true;
}

bool Storage::is_from_host()
{
    const std::scoped_lock lock(mutex_);
    return host_is_newer_;
}

void Storage::add_waits(Use use, const cl::CommandQueue& queue, WaitList& waits)
{
    // A queue runs in order, so its own commands need no wait.
    const auto add = [&](const SharedFence& fence) {
        if (fence && fence->queue()() != queue() && !fence->is_known_done())
            waits.push_back(fence->event());
    };
    add(written_);
    if (use == Use::write)
        std::ranges::for_each(readers_, add);
}

void Storage::prepare(Use use, Queues& queues, WaitList& waits)
{
    const std::scoped_lock lock(mutex_);
    const bool uploads = host_is_newer_ && !context_.traits().shares_memory;
    if (uploads || wants_zeros_) {
        const Stage stage = uploads ? Stage::upload : Stage::kernel;
        WaitList users;
        add_waits(Use::write, queues[stage], users);
        cl::Event event;
        if (uploads)
            queues[stage].enqueueWriteBuffer(handle(), CL_FALSE, 0, size_, host_, &users, &event);
        else
            queues[stage].enqueueFillBuffer(handle(), cl_uchar{0}, 0, size_, &users, &event);
        note_locked(Use::write, queues.fence(stage, std::move(event)));
        if (uploads) {
            ++context_.counters().uploads;
            uploaded_ = written_;
            device_is_newer_ = false;
        }
    }
    host_is_newer_ = false;
    wants_zeros_ = false;
    add_waits(use, queues[Stage::kernel], waits);
    if (handles_->external)
        queues.acquire(*handles_->external, waits);
}

void Storage::note(Use use, const SharedFence& fence)
{
    const std::scoped_lock lock(mutex_);
    note_locked(use, fence);
}

void Storage::note_locked(Use use, const SharedFence& fence)
{
    if (use == Use::write) {
        written_ = fence;
        readers_.clear();
        device_is_newer_ = true;
        return;
    }
    std::erase_if(readers_, [&](const SharedFence& earlier) {
        return earlier->is_in_line_with(*fence) || earlier->is_known_done();
    });
    readers_.push_back(fence);
}

void Storage::wait_until_unused() noexcept
{
    std::unique_lock lock(mutex_);
    std::vector<SharedFence> users = readers_;
    users.push_back(written_);
    lock.unlock();
    for (const SharedFence& fence : users)
        if (fence)
            fence->has_passed();
}

void Storage::download(const cl::CommandQueue& queue, Queues* queues)
{
    WaitList waits;
    add_waits(Use::read, queue, waits);
    cl::Event event;
    queue.enqueueReadBuffer(handle(), CL_FALSE, 0, size_, host(), &waits, &event);
    ++context_.counters().downloads;
    downloaded_ = queues ? queues->fence(Stage::download, std::move(event))
                         : std::make_shared<Fence>(queue, std::move(event), true);
    note_locked(Use::read, downloaded_);
    device_is_newer_ = false;
}

SharedFence Storage::start_download(Queues& queues)
{
    const std::scoped_lock lock(mutex_);
    if (context_.traits().shares_memory || handles_->external)
        return written_;
    if (device_is_newer_)
        download(queues[Stage::download], &queues);
    return downloaded_;
}

StorageRef Storage::clone_on_device()
{
    const std::scoped_lock lock(mutex_);
    if (!device_is_newer_ || context_.traits().shares_memory)
        return nullptr;

    StorageRef clone = context_.allocate(size_);
    const cl::CommandQueue& queue = written_->queue();
    WaitList waits;
    clone->add_waits(Use::write, queue, waits);
    cl::Event event;
    queue.enqueueCopyBuffer(handle(), clone->handle(), 0, 0, size_, &waits, &event);
    const auto copied = std::make_shared<Fence>(queue, std::move(event), true);
    note_locked(Use::read, copied);
    clone->note_locked(Use::write, copied);
    clone->wants_zeros_ = false;
    return clone;
}

} // namespace ocl
