// How the mixer base builds its kernels before the first frame is due.
#include "mixer/mixer.hpp"

#include <algorithm>

namespace ocl {
namespace {

/// Stands in for a pad, with a picture of zeros.
class BlankPad final : public InputPad {
public:
    BlankPad(Session& session, const GstVideoInfo& info) : session_(session), info_(info)
    {
        // These serial numbers count down, so that they never meet those of real pictures.
        static std::atomic<std::uint64_t> blanks;
        serial_ = --blanks;
    }

    const GstVideoInfo& info() const override { return info_; }
    bool has_picture() const override { return true; }
    std::uint64_t serial() const override { return serial_; }

    const Frame& frame() override
    {
        if (!frame_)
            frame_ = session_.import(session_.blank_input(info_).get(), info_);
        return *frame_;
    }

private:
    Session& session_;
    GstVideoInfo info_;
    std::uint64_t serial_;
    std::optional<Frame> frame_;
};

} // namespace

/// The base class negotiates once it has buffers, when a live source's clock is already running.
/// A source that waits for the answer to its allocation query has not begun.
void Mixer::negotiate_early()
{
    const auto has_caps = [](const Owned<GstPad>& pad) {
        const GstVideoFormatInfo* format = GST_VIDEO_AGGREGATOR_PAD(pad.get())->info.finfo;
        return format && format->format != GST_VIDEO_FORMAT_UNKNOWN;
    };
    if (!output_caps_ && std::ranges::all_of(sink_pads(), has_caps) &&
        GST_CLOCK_TIME_IS_VALID(gst_aggregator_get_latency(base())))
        gst_aggregator_negotiate(base());
}

void Mixer::warm_up()
{
    PadSnapshot snapshot = snapshot_of(sink_pads(), false);
    std::deque<BlankPad> blanks;
    std::vector<GstVideoInfo> formats;
    for (Input& input : snapshot.inputs)
        for (InputPad** pad : {&input.pad, &input.auxiliary})
            if (*pad)
                *pad = &blanks.emplace_back(session(), formats.emplace_back((*pad)->info()));
    const auto are_equal = [](const GstVideoInfo& one, const GstVideoInfo& other) {
        return gst_video_info_is_equal(&one, &other) != 0;
    };
    if (std::ranges::equal(formats, warmed_up_for_, are_equal))
        return;
    warmed_up_for_ = std::move(formats);

    // A failure is posted here, and stops the stream at its first frame.
    session().attempt([&] {
        const Picture target = session().allocate();
        session().warm_up([&] {
            effect_->process(session().run(), snapshot.inputs, target.frame, 0);
            session().pack(target.buffer.get());
        });
    });

    const GstClockTime latency = gst_aggregator_get_latency(base());
    const GstClockTime now = gst_element_get_current_running_time(self());
    if (!has_shown_input_ && GST_CLOCK_TIME_IS_VALID(latency) && GST_CLOCK_TIME_IS_VALID(now))
        ready_time_ = now;
}

/// Whether `output` shows nothing new, and only makes up for the time that a live start took.
bool Mixer::is_overdue_filler(const PadSnapshot& snapshot, GstBuffer* output) const
{
    const auto is_new = [](const Input& input) {
        return input.pad->has_picture() && static_cast<MixerPad*>(input.pad)->is_fresh();
    };
    return ready_time_ != 0 &&
           gst_segment_to_running_time(&GST_AGGREGATOR_PAD(base()->srcpad)->segment,
                                       GST_FORMAT_TIME, GST_BUFFER_PTS(output)) < ready_time_ &&
           std::ranges::none_of(snapshot.inputs, is_new);
}

} // namespace ocl
