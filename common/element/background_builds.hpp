// Builds kernels on a thread of their own, so that a live stream need not wait for the compiler.
// The context shares the programs, so the stream then finds them built. For one thread at a time.
#pragma once

#include "device/error.hpp"
#include "device/precompile.hpp"
#include "video/recorder.hpp"

#include <future>
#include <set>

namespace ocl {

/// A `Key` stands for a set of programs. Assigning to it, or destroying it, waits for its thread.
template <class Key> class BackgroundBuilds {
public:
    void note_built(Key key) { built_.insert(std::move(key)); }

    /// Whether a build is under way. It waits this long for one to end.
    bool is_busy(std::chrono::nanoseconds patience = {})
    {
        if (building_.valid() && building_.wait_for(patience) == std::future_status::ready)
            built_.insert(building_.get());
        return building_.valid();
    }

    bool is_built(const Key& key, std::chrono::nanoseconds patience = {})
    {
        if (!built_.contains(key))
            is_busy(patience);
        return built_.contains(key);
    }

    /// Calls `launch` with a recorder like `model`, on which it must launch the kernels of `key`.
    /// Not while is_busy().
    template <class Launch> void start(Key key, const Recorder& model, Launch launch)
    {
        auto build = [key = std::move(key), context = model.context().shared_from_this(),
                      access = model.access(), launch = std::move(launch)]() mutable {
            try {
                const Precompiling elsewhere;
                Recorder run(context);
                run.set_access(access);
                launch(run);
                run.submit();
            } catch (...) {
                // The streaming thread meets the same error, and reports it.
                GST_WARNING("%s", current_error().what());
            }
            return key;
        };
        building_ = std::async(std::launch::async, std::move(build));
    }

private:
    std::set<Key> built_;
    std::future<Key> building_;
};

} // namespace ocl
