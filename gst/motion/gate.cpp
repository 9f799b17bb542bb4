#include "motion/gate.hpp"

#include <utility>

namespace ocl {

void Gate::pass(Stream& stream, Owned<GstBuffer> output)
{
    send_gap(stream);
    for (; !waiting_.empty(); waiting_.pop_front())
        send(stream, stream.unchanged(waiting_.front().first.buffer.get()));
    send(stream, std::move(output));
}

void Gate::keep(Stream& stream, HeldFrame frame, GstClockTime now, GstClockTime pre_roll)
{
    // Bounds the memory where timestamps stand still.
    constexpr std::size_t most_frames = 2000;
    waiting_.emplace_back(std::move(frame), now);
    while (!waiting_.empty() &&
           (now - waiting_.front().second >= pre_roll || waiting_.size() > most_frames))
        drop_oldest(stream);
}

void Gate::drain(Stream& stream)
{
    while (!waiting_.empty())
        drop_oldest(stream);
    send_gap(stream);
}

void Gate::drop_oldest(Stream& stream)
{
    const HeldFrame frame = std::move(waiting_.front().first);
    waiting_.pop_front();
    const GstClockTime start = GST_BUFFER_PTS(frame.buffer.get());
    if (!GST_CLOCK_TIME_IS_VALID(start))
        return;
    const GstClockTime end = start + frame_duration(stream.input_info(), frame.buffer.get());
    const Span before = unreported_.value_or(Span{start, end});
    unreported_ = {std::min(before.start, start), std::max(before.end, end)};
    // An encoder stores every event until its next frame, so gaps are merged to one a second.
    if (!has_sent_gap_ || unreported_->end - unreported_->start >= GST_SECOND)
        send_gap(stream);
}

void Gate::send_gap(Stream& stream)
{
    if (const std::optional<Span> span = std::exchange(unreported_, std::nullopt)) {
        stream.send_event(Owned<GstEvent>(gst_event_new_gap(span->start, span->end - span->start)));
        has_sent_gap_ = true;
    }
}

void Gate::send(Stream& stream, Owned<GstBuffer> output)
{
    if (std::exchange(has_sent_gap_, false)) {
        // With no running time the request is for the very next frame. With one, x264enc acts
        // on it later. multifilesink ignores a count that it has just seen.
        const GstClockTime time = GST_BUFFER_PTS(output.get());
        stream.send_event(Owned<GstEvent>(gst_video_event_new_downstream_force_key_unit(
            time, times_of(stream.segment(), time).stream_time, GST_CLOCK_TIME_NONE, TRUE,
            gst_util_seqnum_next())));
        output = writable(std::move(output));
        GST_BUFFER_FLAG_SET(output.get(), GST_BUFFER_FLAG_DISCONT);
    }
    stream.send(std::move(output));
}

} // namespace ocl
