#include "element/frame_context.hpp"

#include "element/timing.hpp"

namespace ocl {

FrameContext::FrameContext(Stream& stream, HeldFrame held, std::int64_t index)
    : stream_(stream), held_(std::move(held)), index_(index)
{
}

const Frame& FrameContext::pixels()
{
    return pixels_ ? *pixels_ : pixels_.emplace(stream_.import(buffer()));
}

double FrameContext::seconds() const
{
    const GstClockTime time = times_of(stream_.segment(), GST_BUFFER_PTS(buffer())).stream_time;
    return GST_CLOCK_TIME_IS_VALID(time) ? double(time) / GST_SECOND : 0;
}

bool FrameContext::is_top_field_first() const
{
    return ocl::is_top_field_first(stream_.input_info(), buffer());
}

FrameContext* FrameContext::neighbour(int offset)
{
    FrameContext* frame = this;
    for (int step = 0; frame && step < std::abs(offset); ++step)
        frame = offset < 0 ? frame->earlier_ : frame->later_;
    return frame;
}

Owned<GstBuffer> FrameContext::draw(const std::function<void(const FieldPair&)>& draw_field,
                                    const std::optional<Placement>& placement)
{
    const Frame& in = pixels();
    Picture output =
        placement ? stream_.allocate(buffer(), *placement) : stream_.allocate(buffer());
    for (const FieldPair& field : field_pairs(in, output.frame))
        draw_field(field);
    return std::move(output.buffer);
}

HeldFrame FrameContext::hold() { return {stream_.hold(buffer()).buffer, held_.place_in_line}; }

} // namespace ocl
