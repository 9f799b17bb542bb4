// The GstBaseTransform behind every one-input element. It runs an effect, and pushes through its
// session rather than through the base class.
#pragma once

#include "element/effect.hpp"

#include <gst/base/gstbasetransform.h>

namespace ocl {

class Filter final : public Element, public Stream {
public:
    using Factory = std::function<std::unique_ptr<EffectBase>()>;

    Filter(GstElement* self, const ElementInfo& info, Changes changes, std::any defaults,
           Factory create);

    static void set_up_class(GstElementClass* type, Memory output);

    GstElement* element() const override { return self(); }
    const GstSegment& segment() const override { return base()->segment; }
    const GstVideoInfo& input_info() const override { return input_; }
    const GstVideoInfo& output_info() const override { return session().output_info(); }
    Recorder& run() override { return session().run(); }
    bool is_rehearsing() const override { return session().is_rehearsing(); }
    Frame import(GstBuffer* input) override;
    Picture allocate(GstBuffer* input) override;
    Owned<GstBuffer> unchanged(GstBuffer* input) override;
    HeldFrame hold(GstBuffer* input) override;
    void send(Owned<GstBuffer> output) override;
    void send_event(Owned<GstEvent> event) override;
    bool is_flowing() const override { return session().delivery().is_flowing(); }
    bool skips_as_late(GstClockTime timestamp) override;
    double speed() const override { return speed_; }

private:
    static GstBaseTransformClass& base_class();
    GstBaseTransform* base() const { return GST_BASE_TRANSFORM_CAST(self()); }
    void renegotiate() override { gst_base_transform_reconfigure_src(base()); }

    void prepare_to_stream() override;

    // GstBaseTransform's virtual methods.
    bool stop();
    GstCaps* transform_caps(GstPadDirection direction, GstCaps* caps, GstCaps* filter);
    GstCaps* fixate_caps(GstPadDirection direction, GstCaps* caps, GstCaps* allowed);
    bool set_caps(GstCaps* input, GstCaps* output);
    bool decide_allocation(GstQuery* query);
    bool propose_allocation(GstQuery* decided, GstQuery* query);
    bool sink_event(GstEvent* event);
    bool src_event(GstEvent* event);
    bool query(GstPadDirection direction, GstQuery* query);
    GstFlowReturn submit_input_buffer(gboolean is_discont, GstBuffer* input);
    GstFlowReturn generate_output(GstBuffer** output);

    Owned<GstCaps> as_cropped(GstCaps* input) const;
    void follow_crop(GstBuffer* input);
    void refresh_settings(GstClockTime timestamp);
    void restart_after_gap(GstBuffer* input);
    void release_frames();
    void release_events();
    void end_run();
    void forget_at_flush();
    bool pass_on(Owned<GstEvent> event);

    struct Size {
        int width = 0;
        int height = 0;
        bool operator==(const Size&) const = default;
    };

    Changes changes_;
    Factory create_;
    std::unique_ptr<EffectBase> effect_;
    std::uint64_t settings_version_ = 0;
    GstVideoInfo declared_{}; // The input's caps,
    GstVideoInfo input_{};    // and the same with the size of the crop.
    std::atomic<Size> crop_{};
    std::atomic<GstClockTime> latency_ = 0;
    std::atomic<double> speed_ = 1;
    std::atomic<GstClockTime> late_before_ = 0; // In the input's running time.
    WaitingEvents waiting_;
    GstClockTime next_running_time_ = GST_CLOCK_TIME_NONE;
    bool has_dropped_ = false;
};

} // namespace ocl
