// Times a pipeline for tools/bench. It feeds the elements named in0, in1, ... with frames of noise,
// each from a thread of its own, and stops the clock when the last frame's pixels are there. With
// --memory=app they are appsrcs, and the sink is an appsink.
#include "element/gstoclflow.h"
#include "element/handles.hpp"

#include <gst/video/video.h>

#include <atomic>
#include <chrono>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <future>
#include <latch>
#include <random>
#include <string>
#include <thread>
#include <vector>

namespace {

using Clock = std::chrono::steady_clock;
using ocl::Owned;

constexpr int warm_frames = 12;
constexpr int source_frames = 8; // More than a GPU's cache holds, at 4K.

struct Options {
    char** caps = nullptr;
    char* memory = nullptr;
    char* pixels = nullptr;
    double seconds = 0.5;
    int copies = 1;
    gboolean live = FALSE;
    gboolean maps_flow = FALSE;

    bool uses(const char* kind) const { return g_strcmp0(memory, kind) == 0; }
};

[[noreturn]] void quit(const char* message, const char* detail = "")
{
    g_printerr("%s\n%.1500s\n", message, detail);
    std::_Exit(1);
}

struct Reading {
    Clock::time_point wall = Clock::now();
    double processor = processor_seconds();

    static double processor_seconds()
    {
        timespec now{};
        clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
        return double(now.tv_sec) + double(now.tv_nsec) / 1e9;
    }
};

/// Not from getrusage(), whose peak includes that of the process that started this one.
long most_kilobytes()
{
    std::ifstream status("/proc/self/status");
    for (std::string word; status >> word && word != "VmHWM:";) {
    }
    long kilobytes = 0;
    status >> kilobytes;
    return kilobytes;
}

gsize frames_in_file(const Options& options, gsize frame_size)
{
    return options.pixels ? std::filesystem::file_size(options.pixels) / frame_size : 0;
}

/// Raw frames from a file, round and round, or else noise.
void fill(GstBuffer* buffer, const Options& options, int index)
{
    GstMapInfo map;
    gst_buffer_map(buffer, &map, GST_MAP_WRITE);
    if (const gsize count = frames_in_file(options, map.size); count > 0) {
        std::ifstream file(options.pixels, std::ios::binary);
        file.seekg(std::streamoff(index % count * map.size));
        file.read(reinterpret_cast<char*>(map.data), std::streamsize(map.size));
    } else {
        std::mt19937_64 random(index);
        for (gsize at = 0; at < map.size; at += 8) {
            const std::uint64_t word = random();
            std::memcpy(map.data + at, &word, std::min<gsize>(8, map.size - at));
        }
    }
    gst_buffer_unmap(buffer, &map);
}

class Source {
public:
    Source(GstElement* entry, const char* caps, const Options& options)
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
        gst_pad_set_query_function(pad_.get(),
                                   [](GstPad*, GstObject*, GstQuery* query) -> gboolean {
                                       return GST_QUERY_TYPE(query) == GST_QUERY_LATENCY;
                                   });
        gst_pad_set_active(pad_.get(), TRUE);
    }

    void run(const std::atomic<bool>& is_over, std::latch& all_warm)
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
        for (guint64 index = 0; !is_over && flow == GST_FLOW_OK; ++index) {
            // Cameras keep time from when all have started, each in a phase of its own.
            if (options_.live && index == warm_frames) {
                all_warm.arrive_and_wait();
                start =
                    Clock::now() - std::chrono::nanoseconds(index * step - g_random_int() % step);
            }
            const Clock::time_point due = start + std::chrono::nanoseconds(index * step);
            if (options_.live)
                std::this_thread::sleep_until(due);
            GstBuffer* buffer = next_frame(index);
            GST_BUFFER_PTS(buffer) = index * step;
            GST_BUFFER_DURATION(buffer) = step;
            GST_BUFFER_OFFSET(buffer) =
                std::chrono::nanoseconds(due.time_since_epoch()).count() + step;
            flow = push(buffer);
        }
        if (options_.uses("app"))
            g_signal_emit_by_name(entry_, "end-of-stream", &flow);
        else
            gst_pad_push_event(pad_.get(), gst_event_new_eos());
        if (pool_)
            gst_buffer_pool_set_active(pool_.get(), FALSE);
    }

private:
    GstFlowReturn push(GstBuffer* buffer)
    {
        if (!options_.uses("app"))
            return gst_pad_push(pad_.get(), buffer);
        GstFlowReturn flow = GST_FLOW_OK;
        g_signal_emit_by_name(entry_, "push-buffer", Owned<GstBuffer>(buffer).get(), &flow);
        return flow;
    }

    void prepare_frames()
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
        for (int index = 0; index < count; ++index) {
            GstBuffer* buffer = nullptr;
            gst_buffer_pool_acquire_buffer(pool_.get(), &buffer, nullptr);
            fill(frames_.emplace_back(buffer).get(), options_, index);
        }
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
    GstBuffer* next_frame(guint64 index)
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

    const Options& options_;
    GstElement* entry_;
    Owned<GstCaps> caps_;
    Owned<GstPad> pad_;
    Owned<GstBufferPool> pool_;
    GstVideoInfo info_{};
    std::vector<Owned<GstBuffer>> frames_;
    std::vector<Owned<GstMemory>> clip_;
};

/// Maps every frame, or on the device only those at which it reads the clock.
struct Sink {
    const Options& options;
    std::atomic<bool> is_over = false;
    int frames = -warm_frames;
    int late_frames = 0; // They came after the next one was captured.
    Reading first = {};
    Reading last = {};

    static GstFlowReturn pull(GstElement* sink, Sink* self)
    {
        g_autoptr(GstSample) sample = nullptr;
        g_signal_emit_by_name(sink, "pull-sample", &sample);
        receive(sink, gst_sample_get_buffer(sample), nullptr, self);
        return GST_FLOW_OK;
    }

    static void receive(GstElement* /*sink*/, GstBuffer* buffer, GstPad* /*pad*/, Sink* self)
    {
        if (self->is_over)
            return;
        const std::chrono::duration<double> spent = Clock::now() - self->first.wall;
        const bool ends = ++self->frames >= warm_frames && spent.count() >= self->options.seconds;
        if (ends || self->frames <= 0 || !self->options.uses("device")) {
            GstMapInfo map;
            gst_buffer_map(buffer, &map, GST_MAP_READ);
            gst_buffer_unmap(buffer, &map);
        }
        if (GstOclFlow flow; self->options.maps_flow && gst_ocl_flow_get(buffer, &flow)) {
            GstMapInfo map;
            gst_buffer_map(flow.flow, &map, GST_MAP_READ);
            gst_buffer_unmap(flow.flow, &map);
        }
        const Clock::time_point deadline{std::chrono::nanoseconds(GST_BUFFER_OFFSET(buffer))};
        self->late_frames += self->options.live && self->frames > 0 && Clock::now() > deadline;
        if (self->frames <= int(self->options.live))
            self->first = {};
        if (ends) {
            self->last = {};
            self->is_over = true;
        }
    }
};

struct Result {
    double microseconds; // A frame.
    double cores;        // Of the whole process.
    int late_frames;
};

Result time_pipeline(const char* line, const Options& options, std::latch& all_warm)
{
    g_autoptr(GError) error = nullptr;
    const Owned<GstElement> parsed(gst_parse_launch(line, &error));
    if (error)
        quit(error->message);
    GstElement* pipeline = parsed.get();
    std::vector<Source> sources;
    for (int index = 0; options.caps[index]; ++index) {
        const std::string name = "in" + std::to_string(index);
        const Owned<GstElement> entry(gst_bin_get_by_name(GST_BIN(pipeline), name.c_str()));
        sources.emplace_back(entry.get(), options.caps[index], options);
    }
    Sink sink{options};
    const Owned<GstElement> end(gst_bin_get_by_name(GST_BIN(pipeline), "out"));
    g_object_set(end.get(), options.uses("app") ? "emit-signals" : "signal-handoffs", TRUE, "sync",
                 FALSE, "enable-last-sample", FALSE, nullptr);
    if (options.uses("app"))
        g_signal_connect(end.get(), "new-sample", G_CALLBACK(Sink::pull), &sink);
    else
        g_signal_connect(end.get(), "handoff", G_CALLBACK(Sink::receive), &sink);

    std::vector<std::jthread> threads;
    if (gst_element_set_state(pipeline, GST_STATE_PLAYING) != GST_STATE_CHANGE_FAILURE)
        for (Source& source : sources)
            threads.emplace_back([&] { source.run(sink.is_over, all_warm); });
    const Owned<GstMessage> message(
        gst_bus_timed_pop_filtered(GST_ELEMENT_BUS(pipeline), GST_CLOCK_TIME_NONE,
                                   GstMessageType(GST_MESSAGE_EOS | GST_MESSAGE_ERROR)));
    if (!sink.is_over) {
        g_autofree char* detail = nullptr;
        if (GST_MESSAGE_TYPE(message.get()) == GST_MESSAGE_ERROR)
            gst_message_parse_error(message.get(), &error, &detail);
        quit(error ? error->message : "The stream ended.", detail ? detail : "");
    }
    // Stopping frees memory, which would hold up the copies that are still being timed.
    if (options.copies > 1)
        std::this_thread::sleep_for(std::chrono::milliseconds(300));
    gst_element_set_state(pipeline, GST_STATE_NULL);
    threads.clear();

    const std::chrono::duration<double> wall = sink.last.wall - sink.first.wall;
    return {wall.count() * 1e6 / sink.frames,
            (sink.last.processor - sink.first.processor) / wall.count(), sink.late_frames};
}

} // namespace

int main(int count, char** words)
{
    Options options;
    const std::vector<GOptionEntry> entries{
        {"caps", 0, 0, G_OPTION_ARG_STRING_ARRAY, &options.caps, "Of the next input", "CAPS"},
        {"memory", 0, 0, G_OPTION_ARG_STRING, &options.memory, "device, pool, foreign or app",
         "KIND"},
        {"pixels", 0, 0, G_OPTION_ARG_FILENAME, &options.pixels, "Raw frames, in place of noise",
         "FILE"},
        {"seconds", 0, 0, G_OPTION_ARG_DOUBLE, &options.seconds, "How long to run", "S"},
        {"copies", 0, 0, G_OPTION_ARG_INT, &options.copies, "Run this many at once", "N"},
        {"live", 0, 0, G_OPTION_ARG_NONE, &options.live, "Feed frames at their own rate", nullptr},
        {"map-flow", 0, 0, G_OPTION_ARG_NONE, &options.maps_flow, "Map each frame's flow meta",
         nullptr},
        {},
    };
    g_autoptr(GOptionContext) parser = g_option_context_new("PIPELINE");
    g_option_context_set_summary(
        parser,
        "Prints microseconds a frame, the cores in use, the late frames and the most resident "
        "kilobytes. The pipeline ends in a sink named out.");
    g_option_context_add_main_entries(parser, entries.data(), nullptr);
    g_option_context_add_group(parser, gst_init_get_option_group());
    g_autoptr(GError) error = nullptr;
    if (!g_option_context_parse(parser, &count, &words, &error) || count != 2 || !options.caps)
        quit(error ? error->message : "Give --caps and one pipeline.");

    std::latch all_warm(std::ptrdiff_t{options.copies} * g_strv_length(options.caps));
    std::vector<std::future<Result>> copies(options.copies);
    for (auto& copy : copies)
        copy = std::async(std::launch::async,
                          [&] { return time_pipeline(words[1], options, all_warm); });
    Result worst{};
    for (auto& copy : copies) {
        const Result result = copy.get();
        worst = {std::max(worst.microseconds, result.microseconds),
                 std::max(worst.cores, result.cores), worst.late_frames + result.late_frames};
    }
    g_print("%f %f %d %ld\n", worst.microseconds, worst.cores, worst.late_frames, most_kilobytes());
    return 0;
}
