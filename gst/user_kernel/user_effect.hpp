// Runs a user's kernel on frames of any format, which it sees as RGBA images, and keeps the last
// good kernel running when a new one is broken. For one thread at a time.
#pragma once

#include "user_kernel/user_source.hpp"
#include "video/recorder.hpp"

namespace ocl {

class UserEffect {
public:
    UserEffect();
    ~UserEffect();

    /// Builds a kernel, which takes over at the next successful set_arguments().
    void build(Context& context, const UserSource& source, const std::string& entry);
    void set_arguments(std::string_view text);
    bool is_ready() const;

    /// The launch leaves out `margin` pixels on each side. What is not written is opaque black.
    void apply(Recorder& run, const Frame& in, const Frame& out, int margin, double time,
               std::int64_t frame);

    /// A new size empties the kernel's `state`.
    void set_state_size(std::size_t bytes);

    /// The next frame is its own `previous`, its `feedback` is black, and `state` is zeros.
    void forget_history();

private:
    struct State;

    std::unique_ptr<State> state_;
};

} // namespace ocl
