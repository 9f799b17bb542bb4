// One stream's command queues: transfers have their own, so that they overlap with kernels.
// On a GPU other streams may use them too. For one thread at a time.
#pragma once

#include "device/external.hpp"

namespace ocl {

using WaitList = std::vector<cl::Event>;

class Queues {
public:
    /// With `timed`, every command's event is kept for take_timed_events().
    Queues(Context& context, bool timed);

    const cl::CommandQueue& operator[](Stage stage);

    /// Where the next command of this stage should leave its event. Null unless timed.
    cl::Event* timed_event(Stage stage);

    void launch(const cl::Kernel& kernel, const cl::NDRange& items, const cl::NDRange& group,
                const WaitList& waits);

    /// The kernels' queue, for other commands that fence_launches() is to cover.
    const cl::CommandQueue& after_launches();

    /// Takes over another API's buffer for the kernels' queue, unless it has it already.
    void acquire(const ExternalBuffer& external, const WaitList& waits);

    /// A fence after the launches so far. What was acquired for them is released before it.
    SharedFence fence_launches();

    /// A fence on the command that gave `event`.
    SharedFence fence(Stage stage, cl::Event event);

    std::vector<std::pair<Stage, cl::Event>> take_timed_events();

    /// Waits for everything queued, and ignores failures: for cleaning up after one.
    void settle() noexcept;

private:
    struct Line {
        std::shared_ptr<const cl::CommandQueue> queue;
        SharedFence end; // Null if a command may have been queued since.
    };

    cl_int release_acquired() noexcept;

    Context& context_;
    bool timed_;
    std::array<Line, 3> lines_;
    cl::Event last_launch_;
    std::vector<ExternalBuffer> acquired_;
    std::vector<std::pair<Stage, cl::Event>> timed_events_;
};

} // namespace ocl
