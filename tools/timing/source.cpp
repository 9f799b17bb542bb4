#include "source.hpp"

#include <cstring>
#include <filesystem>
#include <fstream>
#include <random>
#include <span>
#include <thread>

namespace timing {
namespace {

constexpr int source_frames = 8; // More than a GPU's cache holds, at 4K.

gsize frames_in_file(const Options& options, gsize frame_size)
{
    return options.pixels ? std::filesystem::file_size(options.pixels) / frame_size : 0;
}

/// Tiles of random grey, which slide down and up again. A tile holds whole pixels of any format.
void fill_with_tiles(std::span<guint8> bytes, gsize stride, int index)
{
    constexpr gsize wide = 24;
    constexpr gsize tall = 16;
    const gsize shift = 3 * std::abs(index - source_frames / 2);
    for (gsize row = 0; (row + 1) * stride <= bytes.size(); ++row) {
        std::mt19937 random((row + shift) / tall);
        for (gsize at = 0; at < stride; at += wide)
            std::memset(&bytes[row * stride + at], int(random() % 256),
                        std::min(wide, stride - at));
    }
}

/// Raw frames from a file, round and round, or else tiles or noise.
void fill(GstBuffer* buffer, const GstVideoInfo& info, const Options& options, int index)
{
    GstMapInfo map;
    gst_buffer_map(buffer, &map, GST_MAP_WRITE);
    if (const gsize count = frames_in_file(options, map.size); count > 0) {
        std::ifstream file(options.pixels, std::ios::binary);
        file.seekg(std::streamoff(index % count * map.size));
        file.read(reinterpret_cast<char*>(map.data), std::streamsize(map.size));
    } else if (options.pans) {
        fill_with_tiles({map.data, map.size}, info.stride[0], index);
    } else {
        std::mt19937_64 random(index);
        for (gsize at = 0; at < map.size; at += 8) {
            const std::uint64_t word = random();
            std::memcpy(map.data + at, &word, std::min<gsize>(8, map.size - at));
        }
    }
    gst_buffer_unmap(buffer, &map);
}

} // namespace

Source::Source(GstElement* entry, const char* caps, const Options& options)
    : options_(options), entry_(entry), caps_(gst_caps_from_string(caps)),
      pad_(gst_pad_new("src", GST_PAD_SRC))
{
    gst_video_info_from_caps(&info_, caps_.get());
    if (options.uses("app")) {
        g_object_set(entry, "caps", caps_.get(), "format", GST_FORMAT_TIME, "block", TRUE,
                     "max-bytes", guint64{2 * info_.size}, nullptr);
        return;
    }
    const Owned<GstPad> sink(gst_element_get_static_pad(entry, "sink"));
    gst_pad_link_full(pad_.get(), sink.get(), GST_PAD_LINK_CHECK_NOTHING);
    gst_pad_set_query_function(pad_.get(), [](GstPad*, GstObject*, GstQuery* query) -> gboolean {
        return GST_QUERY_TYPE(query) == GST_QUERY_LATENCY;
    });
    gst_pad_set_active(pad_.get(), TRUE);
}

void Source::run(Together& all)
{
    GstSegment segment;
    gst_segment_init(&segment, GST_FORMAT_TIME);
    gst_pad_push_event(pad_.get(), gst_event_new_stream_start("bench"));
    gst_pad_push_event(pad_.get(), gst_event_new_caps(caps_.get()));
    gst_pad_push_event(pad_.get(), gst_event_new_segment(&segment));
    prepare_frames();

    const GstClockTime step = gst_util_uint64_scale(GST_SECOND, info_.fps_d, info_.fps_n);
    auto start = Clock::now();
    GstFlowReturn flow = GST_FLOW_OK;
    for (guint64 index = 0; !all.sinks_done.try_wait() && flow == GST_FLOW_OK; ++index) {
        // Cameras keep time from when all have started, each in a phase of its own.
        if (options_.meets() && index == warm_frames) {
            all.sources_warm.arrive_and_wait();
            start = Clock::now() - std::chrono::nanoseconds(index * step - g_random_int() % step);
        }
        const Clock::time_point due = start + std::chrono::nanoseconds(index * step);
        if (options_.live)
            std::this_thread::sleep_until(due);
        GstBuffer* buffer = next_frame(index);
        GST_BUFFER_PTS(buffer) = index * step;
        GST_BUFFER_DURATION(buffer) = step;
        GST_BUFFER_OFFSET(buffer) = std::chrono::nanoseconds(due.time_since_epoch()).count() + step;
        // Each region is an eighth of the frame wide, and they lie along its diagonal.
        for (int region = 0; region < options_.regions; ++region)
            gst_buffer_add_video_region_of_interest_meta(
                buffer, "face", region * info_.width * 3 / 4 / options_.regions + index % 16,
                region * info_.height * 3 / 4 / options_.regions, info_.width / 8,
                info_.height / 4);
        flow = push(buffer);
    }
    if (options_.uses("app"))
        g_signal_emit_by_name(entry_, "end-of-stream", &flow);
    else
        gst_pad_push_event(pad_.get(), gst_event_new_eos());
    if (pool_)
        gst_buffer_pool_set_active(pool_.get(), FALSE);
}

GstFlowReturn Source::push(GstBuffer* buffer)
{
    if (!options_.uses("app"))
        return gst_pad_push(pad_.get(), buffer);
    GstFlowReturn flow = GST_FLOW_OK;
    g_signal_emit_by_name(entry_, "push-buffer", Owned<GstBuffer>(buffer).get(), &flow);
    return flow;
}

void Source::prepare_frames()
{
    const Owned<GstQuery> query(gst_query_new_allocation(caps_.get(), TRUE));
    GstBufferPool* pool = nullptr;
    if (gst_pad_peer_query(pad_.get(), query.get()) &&
        gst_query_get_n_allocation_pools(query.get()) > 0)
        gst_query_parse_nth_allocation_pool(query.get(), 0, &pool, nullptr, nullptr, nullptr);
    pool_.reset(pool);
    if (!pool || options_.uses("foreign"))
        pool_.reset(gst_video_buffer_pool_new());
    GstStructure* config = gst_buffer_pool_get_config(pool_.get());
    gst_buffer_pool_config_set_params(config, caps_.get(), guint(info_.size), 0, 0);
    gst_buffer_pool_set_config(pool_.get(), config);
    gst_buffer_pool_set_active(pool_.get(), TRUE);

    const int count = std::max(source_frames, int(frames_in_file(options_, info_.size)));
    std::vector<std::jthread> fillers;
    for (int index = 0; index < count; ++index) {
        GstBuffer* buffer = nullptr;
        gst_buffer_pool_acquire_buffer(pool_.get(), &buffer, nullptr);
        fillers.emplace_back(fill, frames_.emplace_back(buffer).get(), info_, options_, index);
    }
    fillers.clear();
    if (options_.uses("device"))
        return;
    // A pool would hand out a long clip's frames in another order once some are held back.
    if (count > source_frames)
        for (const Owned<GstBuffer>& frame : frames_) {
            clip_.emplace_back(gst_buffer_get_all_memory(frame.get()));
            gst_buffer_remove_all_memory(frame.get());
        }
    frames_.clear();
}

/// On the device, frames that were uploaded once. Otherwise each is mapped for writing, as a
/// camera or a decoder would, so that it must be uploaded again.
GstBuffer* Source::next_frame(guint64 index)
{
    if (options_.uses("device"))
        return gst_buffer_copy(frames_[index % frames_.size()].get());
    GstBuffer* buffer = nullptr;
    if (clip_.empty()) {
        gst_buffer_pool_acquire_buffer(pool_.get(), &buffer, nullptr);
    } else {
        buffer = gst_buffer_new();
        gst_buffer_append_memory(buffer, gst_memory_ref(clip_[index % clip_.size()].get()));
    }
    GstMapInfo map;
    gst_buffer_map(buffer, &map, GST_MAP_WRITE);
    gst_buffer_unmap(buffer, &map);
    return buffer;
}

} // namespace timing
