// What a running element has, be it a filter or a mixer: a recorder, a way in for frames and a way
// out. It lives from start to stop. set_flushing() is thread-safe; the rest is for the streaming
// thread.
#pragma once

#include "element/build_progress.hpp"
#include "element/output_queue.hpp"
#include "element/route_log.hpp"
#include "element/stream.hpp"
#include "video/recorder.hpp"

namespace ocl {

/// Answers an allocation query with a new pool for its caps and the metas that we honour. It asks
/// for `more` buffers than the element itself needs.
bool propose_allocation(GstElement* element, const std::shared_ptr<Context>& context,
                        GstQuery* query, guint more = 0);

class Session {
public:
    Session(GstPad* source_pad, std::shared_ptr<Context> context);
    ~Session() { output_queue_->close(); }

    Recorder& run() { return run_; }
    OutputQueue& output_queue() { return *output_queue_; }
    BuildProgress& builds() { return builds_; }

    /// New output caps. Until decide_allocation(), frames have GStreamer's default layout.
    void set_output(GstCaps* caps);
    const GstVideoInfo& output_info() const { return info_; }

    /// Learns what downstream can take, chooses the pool, and leaves none in the query.
    void decide_allocation(GstQuery* query, bool always_downloads = false);

    /// Says which pad a buffer came by, so that the log can tell its route when it is imported.
    void note_arrival(GstPad* pad, GstBuffer* buffer) { routes_.note_arrival(pad, buffer); }

    /// See import_frame(). The buffer is kept for as long as the device reads borrowed memory.
    Frame import(GstBuffer* buffer, const GstVideoInfo& info);

    /// A blank output frame. For a packed format, it is a scratch frame in the working format.
    Picture allocate();

    /// Moves such a scratch frame's picture into its buffer. send() does so too.
    void pack(GstBuffer* output);

    /// Whether downstream can read an input buffer, of the output's format, just as it is.
    bool can_forward(GstBuffer* buffer) const;

    /// Submits what was recorded, and sends `buffer`, unless it is null, once its pixels are ready.
    void send(Owned<GstBuffer> buffer);

    /// For a submitted output that is pushed without send(). Another API cannot wait for kernels.
    void wait_if_exported(GstBuffer* output);

    /// Runs `body`, submits what is left, and says whether that went well. A damaged frame gives a
    /// warning. Anything else gives one error, and from then on output_queue().take_flow() says so.
    /// Once a build has been cancelled, it runs nothing.
    bool attempt(const std::function<void()>& body) noexcept;

    /// Runs `body` with nothing sent, and waits for the device. Called at negotiation on frames
    /// from blank_input(), it builds the kernels before the first frame is due.
    void warm_up(const std::function<void()>& body);
    bool is_warming_up() const { return is_warming_up_; }
    Owned<GstBuffer> blank_input(const GstVideoInfo& info);

    /// Call before the end of the stream is passed on: no later frame can report a failed push.
    void finish_stream();

private:
    /// An input that had to be copied. While a frame of it is kept, it is not copied again.
    struct Copy {
        Owned<GstBuffer> original;
        Frame frame;
    };

    std::shared_ptr<Copy> copy_of(const GstBuffer* buffer) const;
    void abandon_batch() noexcept;
    void use_layout(const GstVideoInfo& layout);
    void choose_export_pool(GstQuery* query);
    Owned<GstBuffer> spare_export_buffer();
    Picture blank_output();
    std::vector<SharedFence> start_downloads(GstBuffer* output);
    void limit_frames_in_flight(SharedFence fence);
    std::shared_ptr<void> timing_report(std::function<Durations()> timer);

    GstElement* element_;
    std::shared_ptr<Context> context_;
    MemoryUser memory_user_;
    RouteLog routes_;
    BuildProgress builds_;
    Recorder run_;
    GstVideoInfo info_{};
    GstVideoInfo layout_{};
    Owned<GstBufferPool> pool_;
    ActivePool export_pool_; // Of another kind of memory. If there is one, it is used instead.
    const MemoryKind* output_kind_ = &system_memory();
    bool stays_on_device_ = false;
    bool takes_video_meta_ = false;
    bool takes_crop_meta_ = false;
    bool is_warming_up_ = false;
    bool was_interrupted_ = false; // The effect was left in the middle of a frame.
    std::vector<std::shared_ptr<void>> held_;
    std::vector<std::weak_ptr<Copy>> copies_;
    std::shared_ptr<Copy> last_copy_; // Kept until the batch ends.
    std::deque<SharedFence> in_flight_;
    std::shared_ptr<OutputQueue> output_queue_;
};

} // namespace ocl
