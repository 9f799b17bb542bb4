#include "element/output_queue.hpp"

#include "element/messages.hpp"

#include <algorithm>
#include <utility>

namespace ocl {
namespace {

thread_local bool is_worker = false;

} // namespace

bool OutputQueue::is_own_thread() { return is_worker; }

void OutputQueue::abandon()
{
    const std::scoped_lock lock(mutex_);
    stopping_ = true;
    has_room_.notify_all();
    has_work_.notify_one();
}

void OutputQueue::close()
{
    abandon();
    if (worker_.get_id() == std::this_thread::get_id()) {
        element_.reset(gst_pad_get_parent_element(pad_));
        worker_.detach();
    } else if (worker_.joinable()) {
        worker_.join();
    }
}

void OutputQueue::post(PendingOutput output)
{
    std::erase_if(output.fences,
                  [](const SharedFence& fence) { return !fence || fence->is_known_done(); });
    Owned<GstBuffer> unwanted;
    std::unique_lock lock(mutex_);
    if (flow_ == GST_FLOW_EOS)
        unwanted = std::move(output.buffer);
    if (stopping_ || (output.fences.empty() && (!output.buffer || unpushed_buffers_ == 0))) {
        lock.unlock();
        push(std::move(output));
        return;
    }

    if (!worker_.joinable())
        worker_ = std::thread(&OutputQueue::work, shared_from_this());
    ++unfinished_;
    unpushed_buffers_ += output.buffer ? 1 : 0;
    waiting_.push_back(std::move(output));
    has_work_.notify_one();
    // Upstream decides whether "not linked" is fatal, so it must hear it while it still can.
    const std::size_t most = GST_PAD_IS_LINKED(pad_) ? depth : 1;
    has_room_.wait(lock, [&] { return unfinished_ < most || is_dropping(); });
}

void OutputQueue::drain()
{
    std::unique_lock lock(mutex_);
    has_room_.wait(lock, [&] { return unfinished_ == 0 || stopping_; });
}

GstFlowReturn OutputQueue::take_flow()
{
    const std::scoped_lock lock(mutex_);
    if (is_dropping())
        return GST_FLOW_FLUSHING;
    // An error is kept, so that it is posted once. Other results are not: a pad may be linked
    // later.
    return flow_ == GST_FLOW_ERROR ? flow_ : std::exchange(flow_, GST_FLOW_OK);
}

bool OutputQueue::is_flowing()
{
    const std::scoped_lock lock(mutex_);
    return !is_dropping() && flow_ == GST_FLOW_OK;
}

void OutputQueue::set_flushing(bool flushing)
{
    const std::scoped_lock lock(mutex_);
    flushing_ = flushing;
    flow_ = GST_FLOW_OK;
    has_room_.notify_all();
}

void OutputQueue::work() noexcept
{
    is_worker = true;
    std::unique_lock lock(mutex_);
    while (true) {
        has_work_.wait(lock, [&] { return stopping_ || !waiting_.empty(); });
        if (waiting_.empty())
            return;
        PendingOutput output = std::move(waiting_.front());
        waiting_.pop_front();
        const bool has_buffer = output.buffer != nullptr;
        lock.unlock();
        push(std::move(output));
        lock.lock();
        --unfinished_;
        unpushed_buffers_ -= has_buffer ? 1 : 0;
        // Waking upstream for every frame costs a fifth of a small frame's time on a CPU.
        if (unfinished_ <= depth / 2)
            has_room_.notify_all();
    }
}

void OutputQueue::push(PendingOutput output)
{
    try {
        std::ranges::for_each(output.fences, &Fence::wait);
    } catch (...) {
        fail(context_->fail(current_error()));
    }
    output.held.clear();

    std::vector<Owned<GstBuffer>> unwanted; // Released after the lock.
    std::unique_lock lock(mutex_);
    if (!output.buffer || is_dropping() || flow_ < GST_FLOW_EOS)
        return;
    lock.unlock();
    const GstFlowReturn flow = gst_pad_push(pad_, output.buffer.release());
    lock.lock();
    if (flow_ >= GST_FLOW_EOS)
        flow_ = flow;

    // After downstream returns EOS, an element that pushed directly would make no more frames.
    for (PendingOutput& later : waiting_) {
        if (flow == GST_FLOW_EOS && later.buffer) {
            unwanted.push_back(std::move(later.buffer));
            --unpushed_buffers_;
        }
    }
}

// The cause goes on the bus first. Upstream would otherwise post its own error, which names none.
void OutputQueue::fail(const Error& error)
{
    const std::unique_lock turn(failure_mutex_, longest_wait_for_post);
    std::unique_lock lock(mutex_);
    const bool is_first = turn && flow_ != GST_FLOW_ERROR;
    lock.unlock();
    if (is_first)
        ocl::post(GST_PAD_PARENT(pad_), error);
    lock.lock();
    flow_ = GST_FLOW_ERROR;
}

} // namespace ocl
