#include "device/queues.hpp"

#include <utility>

namespace ocl {
namespace {

bool has_passed(Fence& fence) noexcept
{
    try {
        fence.wait();
        return true;
    } catch (const cl::Error&) {
        return false;
    }
}

} // namespace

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
    (*this)[Stage::kernel].enqueueNDRangeKernel(kernel, cl::NullRange, items, group, &waits,
                                                keeps_event ? &last_launch_ : nullptr);
    if (timed_)
        timed_events_.emplace_back(Stage::kernel, last_launch_);
}

const cl::CommandQueue& Queues::after_launches()
{
    last_launch_ = cl::Event();
    return (*this)[Stage::kernel];
}

SharedFence Queues::fence_launches()
{
    if (!last_launch_())
        (*this)[Stage::kernel].enqueueMarkerWithWaitList(nullptr, &last_launch_);
    return fence(Stage::kernel, std::exchange(last_launch_, {}));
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
    for (const auto& [queue, end] : lines_)
        if (queue && !(end && has_passed(*end)))
            clFinish(queue->get());
    timed_events_.clear();
}

} // namespace ocl
