// One input frame as an effect sees it: its pixels, time and metas, the frames around it, and ways
// to make an output of it. For the streaming thread.
#pragma once

#include "element/stream.hpp"
#include "video/read_back.hpp"

#include <any>

namespace ocl {

class FrameContext {
public:
    FrameContext(Stream& stream, HeldFrame held, std::int64_t index);

    Stream& stream() const { return stream_; }
    Recorder& run() const { return stream_.run(); }

    /// For its timestamps, flags and metas.
    GstBuffer* buffer() const { return held_.buffer.get(); }

    /// The whole picture, with both fields if it is interlaced.
    const Frame& pixels();

    /// Frames since the effect was last reset.
    std::int64_t index() const { return index_; }

    /// Its stream time, or 0 if that is unknown.
    double seconds() const;

    /// By the caps, or else by the buffer's flag.
    bool is_top_field_first() const;

    /// The input `offset` frames later, or earlier if that is negative. Null beyond what
    /// EffectBase::history() asks for, and past either end of a run of frames.
    FrameContext* neighbour(int offset);

    /// A value that stays with the frame, to take results from analyse() to render().
    template <class T> T& analysis()
    {
        return analysis_.has_value() ? std::any_cast<T&>(analysis_) : analysis_.emplace<T>();
    }

    /// For analyse(). `use` gets the result before render(), and after every earlier frame's has
    /// been used. On a GPU the next frame's analysis may start meanwhile. `use` may call this
    /// again.
    template <class T, class Use> void when_read(ReadBack<T> read_back, Use use)
    {
        awaited_ = {read_back.fence, [get = std::move(read_back.get), use] { use(get()); }};
    }

    /// A new output with this frame's timestamps and metas. `draw_field` fills each of its fields.
    /// Give a placement if the picture is turned, cropped or moved.
    Owned<GstBuffer> draw(const std::function<void(const FieldPair&)>& draw_field,
                          const std::optional<Placement>& placement = std::nullopt);

    /// The frame as an output, which shares its memory where it can.
    Owned<GstBuffer> unchanged() { return stream_.unchanged(buffer()); }

    void send(Owned<GstBuffer> output) { stream_.send(std::move(output)); }

    /// Keeps the frame past render(), in its place among the events.
    HeldFrame hold();

private:
    friend class FrameWindow;

    Stream& stream_;
    HeldFrame held_;
    std::int64_t index_;
    std::optional<Frame> pixels_;
    std::any analysis_;
    ReadBack<void> awaited_;
    FrameContext* earlier_ = nullptr;
    FrameContext* later_ = nullptr;
};

} // namespace ocl
