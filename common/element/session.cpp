#include "element/session.hpp"

#include "element/colorimetry.hpp"
#include "element/messages.hpp"
#include "memory/attached.hpp"
#include "memory/memory.hpp"
#include "memory/pool.hpp"
#include "video/packing.hpp"

#include <algorithm>
#include <utility>

namespace ocl {
namespace {

/// Our elements name this API in an allocation query to say that they read frames on the device,
/// whatever the caps say. A tee passes it on only if all its branches do. No buffer carries it.
GType device_reader_api()
{
    static std::array<const char*, 1> no_tags{nullptr};
    static const GType api = gst_meta_api_type_register("GstOclDeviceReaderAPI", no_tags.data());
    return api;
}

/// An output in a packed format is drawn in a scratch frame, which its memory carries until then.
struct Unpacked {
    Frame working;
    Frame packed;

    static GQuark key() { return g_quark_from_static_string("GstOclUnpacked"); }
};

bool same_layout(const GstVideoInfo& info, const gsize* offsets, const gint* strides)
{
    const guint planes = info.finfo->n_planes;
    return std::equal(offsets, offsets + planes, info.offset) &&
           std::equal(strides, strides + planes, info.stride);
}

} // namespace

bool propose_allocation(GstElement* element, const std::shared_ptr<Context>& context,
                        GstQuery* query, guint more)
{
    GstCaps* caps = nullptr;
    gboolean needs_pool = FALSE;
    gst_query_parse_allocation(query, &caps, &needs_pool);
    const std::optional<GstVideoInfo> info = video_info_of(caps);
    if (!context || !info)
        return false;

    const Owned<GstBufferPool> pool =
        needs_pool ? kind_named_by(caps).pool_to_propose({element, context, post}, caps) : nullptr;
    auto size = guint(info->size);
    if (pool)
        gst_buffer_pool_config_get_params(
            Owned<GstStructure>(gst_buffer_pool_get_config(pool.get())).get(), nullptr, &size,
            nullptr, nullptr);
    gst_query_add_allocation_pool(query, pool.get(), size, OutputQueue::depth + more, 0);
    for (const GType api :
         {GST_VIDEO_META_API_TYPE, GST_VIDEO_CROP_META_API_TYPE, device_reader_api()})
        gst_query_add_allocation_meta(query, api, nullptr);
    return true;
}

Session::Session(GstPad* source_pad, std::shared_ptr<Context> context)
    : element_(GST_PAD_PARENT(source_pad)),
      context_(std::move(context)), memory_user_{element_, context_, post}, routes_(element_),
      builds_(element_),
      run_(context_, gst_debug_category_get_threshold(timing_category()) >= GST_LEVEL_DEBUG),
      output_queue_(std::make_shared<OutputQueue>(source_pad, context_))
{
    run_.call_before_builds([this](bool is_cached) { builds_.before_build(is_cached); });
}

void Session::set_output(GstCaps* caps)
{
    output_queue_->drain();
    GST_CAT_INFO_OBJECT(category_of(element_), element_, "output caps: %" GST_PTR_FORMAT, caps);
    info_ = video_info_of(caps).value();
    output_kind_ = &kind_named_by(caps);
    stays_on_device_ = output_kind_ == &opencl_memory();
    export_pool_ = nullptr;
    takes_video_meta_ = false;
    takes_crop_meta_ = false;
    run_.trim();
    use_layout(info_);
}

void Session::use_layout(const GstVideoInfo& layout)
{
    layout_ = layout;
    pool_ = new_output_pool(context_, layout_);
}

void Session::decide_allocation(GstQuery* query, bool always_downloads)
{
    const auto offers = [&](GType api) {
        return gst_query_find_allocation_meta(query, api, nullptr) != 0;
    };
    takes_video_meta_ = offers(GST_VIDEO_META_API_TYPE);
    takes_crop_meta_ = offers(GST_VIDEO_CROP_META_API_TYPE);
    if (output_kind_ == &system_memory())
        stays_on_device_ = offers(device_reader_api()) && !always_downloads;
    export_pool_ = nullptr;
    if (!stays_on_device_)
        attempt([&] { choose_export_pool(query); });
    while (gst_query_get_n_allocation_pools(query) > 0)
        gst_query_remove_nth_allocation_pool(query, 0);

    const Traits& traits = context_->traits();
    const bool pads_rows = takes_video_meta_ && !traits.is_cpu &&
                           !is_aligned(Frame::over(nullptr, info_), traits.lanes);
    const GstVideoInfo layout = pads_rows ? with_aligned_rows(info_) : info_;
    if (!same_layout(layout_, layout.offset, layout.stride))
        use_layout(layout);
}

void Session::choose_export_pool(GstQuery* query)
{
    for (const MemoryKind* kind : memory_kinds()) {
        const bool is_named = kind == output_kind_;
        if (is_named || (output_kind_ == &system_memory() && kind->about.fits_plain_caps))
            export_pool_ = kind->export_pool(memory_user_, query, is_named);
        if (export_pool_) {
            GST_CAT_DEBUG_OBJECT(category_of(element_), element_, "src: %s in place",
                                 kind->about.name);
            return;
        }
    }
}

Frame Session::import(GstBuffer* buffer, const GstVideoInfo& info)
{
    std::shared_ptr<Copy> copy = copy_of(buffer);
    if (!copy) {
        pack(buffer);
        Imported imported = import_frame(memory_user_, buffer, info);
        routes_.note_import(buffer, imported);
        if (imported.is_borrowed)
            held_.push_back(std::make_shared<Frame>(imported.frame));
        if (imported.frame.owner)
            return working_frame(run_, imported.frame, buffer, info);
        copy = std::make_shared<Copy>(Copy{another_reference(buffer), std::move(imported.frame)});
        std::erase_if(copies_, std::mem_fn(&std::weak_ptr<Copy>::expired));
        copies_.push_back(last_copy_ = copy);
    }
    Frame frame = working_frame(run_, copy->frame, buffer, info);
    frame.owner = std::move(copy);
    return frame;
}

std::shared_ptr<Session::Copy> Session::copy_of(const GstBuffer* buffer) const
{
    for (const std::weak_ptr<Copy>& entry : copies_)
        if (std::shared_ptr<Copy> copy = entry.lock(); copy && copy->original.get() == buffer)
            return copy;
    return nullptr;
}

/// A wait in a bounded pool would not end at a flush, nor while an effect holds its buffers back.
Owned<GstBuffer> Session::spare_export_buffer()
{
    if (Owned<GstBuffer> buffer = acquire_if_spare(export_pool_.get()))
        return buffer;
    output_queue_->drain();
    return acquire_if_spare(export_pool_.get());
}

Picture Session::blank_output()
{
    if (export_pool_ && !is_warming_up_) {
        Owned<GstBuffer> buffer = spare_export_buffer();
        if (buffer)
            if (std::optional<Frame> frame = frame_to_fill(memory_user_, buffer.get(), info_))
                return {std::move(buffer), std::move(*frame)};
        if (output_kind_ != &system_memory())
            throw Error(Error::Kind::format,
                        std::string("No frame could be had in ") + output_kind_->about.name +
                            ". Free some of the device's memory, or ask for system memory with "
                            "`! video/x-raw !`.");
        GST_CAT_DEBUG_OBJECT(category_of(element_), element_, "src: our own memory, because %s",
                             buffer ? "downstream's cannot be written in place"
                                    : "downstream has none to spare");
        if (buffer)
            export_pool_ = nullptr;
    }
    Owned<GstBuffer> buffer = acquire(pool_.get());
    Frame frame = Frame::over(storage_of(gst_buffer_peek_memory(buffer.get(), 0)), layout_);
    return {std::move(buffer), std::move(frame)};
}

Picture Session::allocate()
{
    auto [buffer, frame] = blank_output();
    GstMemory* memory = gst_buffer_peek_memory(buffer.get(), 0);
    if (packing_of(*layout_.finfo)) {
        const Frame packed = std::exchange(frame, working_frame_for(run_, frame));
        gst_mini_object_set_qdata(GST_MINI_OBJECT(memory), Unpacked::key(),
                                  new Unpacked{frame, packed},
                                  [](gpointer data) { delete static_cast<Unpacked*>(data); });
    }
    return {std::move(buffer), std::move(frame)};
}

void Session::pack(GstBuffer* output)
{
    if (!output || gst_buffer_n_memory(output) == 0)
        return;
    const std::unique_ptr<Unpacked> frames(static_cast<Unpacked*>(gst_mini_object_steal_qdata(
        GST_MINI_OBJECT(gst_buffer_peek_memory(output, 0)), Unpacked::key())));
    if (frames)
        ocl::pack(run_, frames->working, frames->packed);
}

bool Session::can_forward(GstBuffer* buffer) const
{
    GstMemory* memory = gst_buffer_peek_memory(buffer, 0);
    const MemoryKind& kind = kind_of(memory);
    if (output_kind_ == &system_memory() ? !kind.about.fits_plain_caps : &kind != output_kind_)
        return false;
    if (output_kind_ == &opencl_memory() && !storage_in(*context_, memory))
        return false;
    // The next element would have to upload it again.
    if (stays_on_device_ && copy_of(buffer))
        return false;
    const GstVideoMeta* meta = gst_buffer_get_video_meta(buffer);
    // A meta that says DMA_DRM means nothing under other caps.
    if (meta && meta->format != info_.finfo->format)
        return false;
    if (gst_buffer_get_video_crop_meta(buffer) && !(takes_crop_meta_ && meta))
        return false;
    // Those who name a kind of memory that has its own layout read the meta without saying so.
    if (takes_video_meta_ || !kind.about.fits_plain_caps)
        return true;
    // A sink that knows no metas may write out every byte.
    return gst_buffer_get_size(buffer) == info_.size &&
           (!meta || same_layout(info_, meta->offset, meta->stride));
}

void Session::send(Owned<GstBuffer> buffer)
{
    pack(buffer.get());
    last_copy_ = nullptr;
    PendingOutput work{
        .fences = {run_.submit()}, .held = std::exchange(held_, {}), .buffer = nullptr};
    if (is_warming_up_) {
        if (work.fences.front())
            work.fences.front()->wait();
        return;
    }

    if (buffer && !stays_on_device_) {
        std::ranges::move(start_downloads(buffer.get()), std::back_inserter(work.fences));
        work.buffer = std::move(buffer);
    }
    if (std::function<Durations()> timer = run_.take_timer())
        work.held.push_back(timing_report(std::move(timer)));

    if (work.buffer || !work.held.empty())
        output_queue_->post(std::move(work));
    else if (work.fences.front())
        limit_frames_in_flight(std::move(work.fences.front()));
    if (buffer)
        output_queue_->post({.fences = {}, .held = {}, .buffer = std::move(buffer)});
}

/// After these fences the host, or the API whose memory it is, can read the buffer.
std::vector<SharedFence> Session::start_downloads(GstBuffer* output)
{
    std::vector<SharedFence> fences;
    bool is_downloaded = false;
    for (guint index = 0; index < gst_buffer_n_memory(output); ++index) {
        GstMemory* memory = gst_buffer_peek_memory(output, index);
        const StorageRef storage = storage_in(*context_, memory);
        if (SharedFence fence = storage ? run_.start_download(storage) : nullptr) {
            fences.push_back(std::move(fence));
            is_downloaded |= storage_of(memory) && !context_->traits().shares_memory;
        }
    }
    if (is_downloaded)
        routes_.note_download();
    return fences;
}

void Session::wait_if_exported(GstBuffer* output)
{
    if (export_pool_)
        attempt([&] { std::ranges::for_each(start_downloads(output), &Fence::wait); });
}

// Asking about an unfinished fence takes microseconds, so one wait covers several frames.
void Session::limit_frames_in_flight(SharedFence fence)
{
    in_flight_.push_back(std::move(fence));
    if (in_flight_.size() == 2 * OutputQueue::depth) {
        in_flight_[OutputQueue::depth - 1]->wait();
        in_flight_.erase(in_flight_.begin(), in_flight_.begin() + OutputQueue::depth);
    }
}

std::shared_ptr<void> Session::timing_report(std::function<Durations()> timer)
{
    return {nullptr, [element = element_, timer = std::move(timer)](void*) {
                try {
                    const Durations spent = timer();
                    GST_CAT_DEBUG_OBJECT(timing_category(), element,
                                         "upload %.1f us, kernels %.1f us, download %.1f us",
                                         spent.upload, spent.kernel, spent.download);
                } catch (...) {
                    GST_CAT_DEBUG_OBJECT(timing_category(), element, "%s", current_error().what());
                }
            }};
}

void Session::abandon_batch() noexcept
{
    run_.abandon();
    held_.clear();
    last_copy_ = nullptr;
}

bool Session::attempt(const std::function<void()>& body) noexcept
{
    if (was_interrupted_)
        return false;
    try {
        context_->check();
        body();
        send(nullptr);
        builds_.finish(GST_PROGRESS_TYPE_COMPLETE);
        return true;
    } catch (const BuildProgress::Cancelled&) {
        was_interrupted_ = true;
        abandon_batch();
        builds_.finish(GST_PROGRESS_TYPE_CANCELED);
        return false;
    } catch (...) {
        const Error error = current_error();
        abandon_batch();
        builds_.finish(GST_PROGRESS_TYPE_ERROR);
        if (error.kind == Error::Kind::bad_frame)
            post(element_, error);
        else
            output_queue_->fail(error.kind == Error::Kind::device ? context_->fail(error) : error);
        return false;
    }
}

void Session::warm_up(const std::function<void()>& body)
{
    is_warming_up_ = true;
    const std::shared_ptr<void> end(nullptr, [this](void*) { is_warming_up_ = false; });
    body();
    send(nullptr);
    run_.take_timer();
}

Owned<GstBuffer> Session::blank_input(const GstVideoInfo& info)
{
    StorageRef storage = context_->allocate(info.size);
    storage->discard_to_zeros();
    Owned<GstBuffer> buffer(gst_buffer_new());
    gst_buffer_append_memory(buffer.get(), new_memory(std::move(storage)));
    return buffer;
}

void Session::finish_stream()
{
    output_queue_->drain();
    attempt([&] {
        if (!in_flight_.empty())
            in_flight_.back()->wait();
    });
    const GstFlowReturn flow = output_queue_->take_flow();
    if (flow == GST_FLOW_NOT_NEGOTIATED)
        GST_ELEMENT_FLOW_ERROR(element_, flow);
}

} // namespace ocl
