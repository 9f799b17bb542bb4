#include "device/queues.hpp"

#include "device/shortage.hpp"

#include <algorithm>
#include <utility>

namespace ocl {

Queues::Queues(Context& context, bool timed) : context_(context), timed_(timed) {}

const cl::CommandQueue& Queues::operator[](Stage stage)
{
    auto& [queue, end] = lines_.at(std::size_t(stage));
    end = nullptr;
    // A CPU runs streams side by side only from queues of their own.
    if (!queue && (timed_ || context_.traits().is_cpu))
        queue = std::make_shared<cl::CommandQueue>(context_.handle(), context_.device_handle(),
                                                   timed_ ? CL_QUEUE_PROFILING_ENABLE : 0);
    if (!queue)
        queue = context_.shared_queue(stage);
    return *queue;
}

cl::Event* Queues::timed_event(Stage stage)
{
    return timed_ ? &timed_events_.emplace_back(stage, cl::Event()).second : nullptr;
}

// An event adds a third to the cost of a launch on NVIDIA, so there one marker ends the batch. On
// PoCL events are free, and a marker costs as much as a launch.
void Queues::launch(const cl::Kernel& kernel, const cl::NDRange& items, const cl::NDRange& group,
                    const WaitList& waits)
{
    ++context_.counters().launches;
    const bool keeps_event = timed_ || context_.traits().is_cpu;
    retry_on_shortage(context_, [&] {
        (*this)[Stage::kernel].enqueueNDRangeKernel(kernel, cl::NullRange, items, group, &waits,
                                                    keeps_event ? &last_launch_ : nullptr);
    });
    if (timed_)
        timed_events_.emplace_back(Stage::kernel, last_launch_);
}

const cl::CommandQueue& Queues::after_launches()
{
    last_launch_ = cl::Event();
    return (*this)[Stage::kernel];
}

void Queues::acquire(const ExternalBuffer& external, const WaitList& waits)
{
    const auto is_same = [&](const ExternalBuffer& other) {
        return other.buffer() == external.buffer();
    };
    if (!external.handover.acquire || std::ranges::any_of(acquired_, is_same))
        return;
    const cl_int status = external.handover.acquire(
        (*this)[Stage::kernel](), 1, &external.buffer(), cl_uint(waits.size()),
        waits.empty() ? nullptr : &waits.front()(), nullptr);
    if (status != CL_SUCCESS)
        throw cl::Error(status, "Acquiring imported memory");
    acquired_.push_back(external);
}

cl_int Queues::release_acquired() noexcept
{
    cl_int first_failure = CL_SUCCESS;
    for (const ExternalBuffer& external : std::exchange(acquired_, {})) {
        const cl_int status = external.handover.release(after_launches()(), 1, &external.buffer(),
                                                        0, nullptr, nullptr);
        if (first_failure == CL_SUCCESS)
            first_failure = status;
    }
    return first_failure;
}

SharedFence Queues::fence_launches()
{
    const bool is_shared = !acquired_.empty();
    if (const cl_int status = release_acquired(); status != CL_SUCCESS)
        throw cl::Error(status, "Releasing imported memory");
    if (!last_launch_())
        (*this)[Stage::kernel].enqueueMarkerWithWaitList(nullptr, &last_launch_);
    SharedFence made = fence(Stage::kernel, std::exchange(last_launch_, {}));
    // A GPU takes over 100 us to switch here from the context of the memory's owner.
    if (is_shared)
        made->expect_long_wait();
    return made;
}

SharedFence Queues::fence(Stage stage, cl::Event event)
{
    if (timed_ && stage != Stage::kernel)
        timed_events_.emplace_back(stage, event);
    const bool polls = !context_.traits().is_cpu;
    auto made = std::make_shared<Fence>((*this)[stage], std::move(event), polls, this);
    return lines_.at(std::size_t(stage)).end = std::move(made);
}

std::vector<std::pair<Stage, cl::Event>> Queues::take_timed_events()
{
    return std::exchange(timed_events_, {});
}

// To finish a queue is also to wait for the other streams on it.
void Queues::settle() noexcept
{
    release_acquired();
    for (const auto& [queue, end] : lines_)
        if (queue && !(end && end->has_passed()))
            clFinish(queue->get());
    timed_events_.clear();
}

} // namespace ocl
