// A point in a command queue that the host or another queue can wait for. Thread-safe.
#pragma once

#include <atomic>
#include <memory>

namespace cl {
class CommandQueue;
class Event;
} // namespace cl

namespace ocl {

class Fence {
public:
    /// Flushes the queue, as OpenCL demands before another queue waits on its event.
    /// `polls` is for drivers whose own wait spins a core.
    Fence(const cl::CommandQueue& queue, cl::Event event, bool polls);
    ~Fence();

    /// Both throw if the command failed.
    bool is_done();
    void wait();

    /// Whether someone has seen it done. It does not ask the driver, which costs microseconds.
    bool is_known_done() const { return done_; }

    const cl::CommandQueue& queue() const;
    const cl::Event& event() const;

private:
    struct Handles;
    std::unique_ptr<Handles> handles_;
    bool polls_;
    std::atomic<bool> done_ = false;
};

using SharedFence = std::shared_ptr<Fence>;

} // namespace ocl
