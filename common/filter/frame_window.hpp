// The inputs that a filter has at one time. Each is analysed as it arrives, and rendered once its
// read-backs and its later neighbours are there. For the streaming thread.
#pragma once

#include "element/effect.hpp"

#include <deque>

namespace ocl {

class FrameWindow {
public:
    /// With `overlaps`, the frame's read-backs are left for a later call, so that the device has
    /// the next frame to work on meanwhile.
    void add(Stream& stream, EffectBase& effect, HeldFrame held, bool overlaps);

    /// What the oldest frame that is still being analysed waits for, if there is one.
    SharedFence awaited() const;

    /// Uses that read-back, and renders what is then ready.
    void resume(EffectBase& effect);

    /// The same for every read-back.
    void finish_analysis(EffectBase& effect);

    /// Renders the oldest frame that has not been, with whatever later ones there are. Returns
    /// whether there was one.
    bool render_oldest(EffectBase& effect);

    void clear();

private:
    bool take_step();
    void render_ready(EffectBase& effect);
    void render_next(EffectBase& effect);

    // First come those that are rendered, then those that are only analysed, and then the rest.
    std::deque<FrameContext> frames_;
    int rendered_ = 0;
    int analysed_ = 0; // Counts the rendered ones too.
    std::int64_t next_index_ = 0;
};

} // namespace ocl
