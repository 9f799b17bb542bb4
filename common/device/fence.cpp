#include "device/fence.hpp"

#include "device/opencl.hpp"

#include <algorithm>
#include <chrono>
#include <thread>

namespace ocl {

using namespace std::chrono_literals;

struct Fence::Handles {
    cl::CommandQueue queue;
    cl::Event event;
};

Fence::Fence(const cl::CommandQueue& queue, cl::Event event, bool polls, const Queues* stream)
    : handles_(new Handles{queue, std::move(event)}), polls_(polls), stream_(stream)
{
    queue.flush();
}

Fence::~Fence() = default;

bool Fence::is_done()
{
    if (!done_) {
        const cl_int status = event().getInfo<CL_EVENT_COMMAND_EXECUTION_STATUS>();
        if (status < 0)
            throw cl::Error(status, "A queued OpenCL command");
        // A poll is no synchronisation point. Only after a real wait are a command's results sure
        // to be visible, and only in one does Intel's driver free the command's memory.
        if (status == CL_COMPLETE) {
            event().wait();
            done_ = true;
        }
    }
    return done_;
}

void Fence::wait()
{
    if (!polls_ && !done_) {
        event().wait();
        done_ = true;
    }

    // The shortest sleep takes about 80 us, so a short wait only yields.
    const auto start = std::chrono::steady_clock::now();
    while (!is_done()) {
        const std::chrono::nanoseconds waited = std::chrono::steady_clock::now() - start;
        if (is_slow_ && waited < 3ms)
            std::this_thread::sleep_for(200us);
        else if (waited < 100us)
            std::this_thread::yield();
        else
            std::this_thread::sleep_for(std::min<std::chrono::nanoseconds>(waited / 16, 1ms));
    }
}

bool Fence::has_passed() noexcept
{
    try {
        wait();
        return true;
    } catch (const cl::Error&) {
        return false;
    }
}

bool Fence::is_in_line_with(const Fence& other) const
{
    return stream_ == other.stream_ && queue()() == other.queue()();
}

const cl::CommandQueue& Fence::queue() const { return handles_->queue; }

const cl::Event& Fence::event() const { return handles_->event; }

} // namespace ocl
