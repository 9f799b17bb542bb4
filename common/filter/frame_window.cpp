#include "filter/frame_window.hpp"

#include <utility>

namespace ocl {

void FrameWindow::add(Stream& stream, EffectBase& effect, HeldFrame held, bool overlaps)
{
    FrameContext& frame = frames_.emplace_back(stream, std::move(held), next_index_++);
    try {
        effect.analyse(frame);
    } catch (...) {
        frames_.pop_back();
        throw;
    }
    if (!overlaps || !frame.awaited_.fence)
        return finish_analysis(effect);

    // Earlier frames have had time for one read-back each.
    while (analysed_ + 1 < std::ssize(frames_) && take_step())
        render_ready(effect);
}

SharedFence FrameWindow::awaited() const
{
    return analysed_ < std::ssize(frames_) ? frames_[analysed_].awaited_.fence : nullptr;
}

/// Uses one read-back of the oldest frame that is being analysed, and says whether that was its
/// last.
bool FrameWindow::take_step()
{
    FrameContext& frame = frames_[analysed_];
    do {
        if (const ReadBack<void> step = std::exchange(frame.awaited_, {}); step.get)
            step.get();
    } while (frame.awaited_.get && !frame.awaited_.fence);
    if (frame.awaited_.get)
        return false;
    if (analysed_ > 0) {
        frame.earlier_ = &frames_[analysed_ - 1];
        frame.earlier_->later_ = &frame;
    }
    ++analysed_;
    return true;
}

void FrameWindow::resume(EffectBase& effect)
{
    if (take_step())
        render_ready(effect);
}

void FrameWindow::finish_analysis(EffectBase& effect)
{
    while (analysed_ < std::ssize(frames_))
        resume(effect);
}

void FrameWindow::render_ready(EffectBase& effect)
{
    while (analysed_ - rendered_ > effect.history().later)
        render_next(effect);
}

bool FrameWindow::render_oldest(EffectBase& effect)
{
    if (rendered_ == analysed_)
        return false;
    render_next(effect);
    return true;
}

void FrameWindow::render_next(EffectBase& effect)
{
    FrameContext& frame = frames_[rendered_++];
    effect.render(frame);
    frame.held_.place_in_line = nullptr;
    for (; rendered_ > effect.history().earlier; --rendered_, --analysed_) {
        frames_.pop_front();
        if (!frames_.empty())
            frames_.front().earlier_ = nullptr;
    }
}

void FrameWindow::clear()
{
    frames_.clear();
    rendered_ = analysed_ = 0;
    next_index_ = 0;
}

} // namespace ocl
