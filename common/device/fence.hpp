// A point in a command queue that the host or another queue can wait for. Thread-safe.
#pragma once

#include <atomic>
#include <memory>

namespace cl {
class CommandQueue;
class Event;
} // namespace cl

namespace ocl {

class Queues;

class Fence {
public:
    /// Flushes the queue, as OpenCL demands before another queue waits on its event.
    /// `polls` is for drivers whose own wait spins a core.
    Fence(const cl::CommandQueue& queue, cl::Event event, bool polls,
          const Queues* stream = nullptr);
    ~Fence();

    /// Says that a wait will not be short, so that it sleeps from the start. Call it before
    /// sharing.
    void expect_long_wait() { is_slow_ = true; }

    /// Both throw if the command failed.
    bool is_done();
    void wait();

    /// Waits, and says whether the command succeeded.
    bool has_passed() noexcept;

    /// Whether someone has seen it done. It does not ask the driver, which costs microseconds.
    bool is_known_done() const { return done_; }

    /// Whether both are of one stream and one queue. Streams that share a queue report their fences
    /// in any order, so only then does the one that is reported later stand for both.
    bool is_in_line_with(const Fence& other) const;

    const cl::CommandQueue& queue() const;
    const cl::Event& event() const;

private:
    struct Handles;
    std::unique_ptr<Handles> handles_;
    bool polls_;
    bool is_slow_ = false;
    const Queues* stream_;
    std::atomic<bool> done_ = false;
};

using SharedFence = std::shared_ptr<Fence>;

} // namespace ocl
