// Times pipelines for tools/bench. It feeds the elements named in0, in1, ... with frames of noise,
// each from a thread of its own, and stops the clock when the last frame's pixels are there. With
// --memory=app they are appsrcs, and the sink is an appsink.
#include "device/context.hpp"
#include "gst/ocl/gstoclflow.h"
#include "source.hpp"

#include <fstream>
#include <future>
#include <iostream>
#include <thread>

namespace timing {
namespace {

[[noreturn]] void quit(const char* message, const char* detail = "")
{
    g_printerr("%s\n%.1500s\n", message, detail);
    std::_Exit(1);
}

/// The elements share it. Held here, it starts the driver only once for all jobs.
ocl::Context& context()
{
    static const auto held =
        ocl::Context::shared(ocl::survey_devices().choose(ocl::wish_or_default("")));
    return *held;
}

struct Reading {
    Clock::time_point wall = Clock::now();
    double processor = processor_seconds();
    std::uint64_t launches = context().counters().launches;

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

/// Maps every frame, or on the device only those at which it reads the clock.
struct Sink {
    const Options& options;
    std::latch& done;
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
        if (self->frames <= int(self->options.meets()))
            self->first = {};
        if (ends) {
            self->last = {};
            self->is_over = true;
            self->done.count_down();
        }
    }
};

struct Result {
    double microseconds; // A frame.
    double cores;        // Of the whole process.
    int late_frames;
    double launches; // A frame.
};

Result time_pipeline(const char* line, const Options& options, Together& all)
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
    Sink sink{options, all.sinks_done};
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
            threads.emplace_back([&] { source.run(all); });
    const Owned<GstMessage> message(
        gst_bus_timed_pop_filtered(GST_ELEMENT_BUS(pipeline), GST_CLOCK_TIME_NONE,
                                   GstMessageType(GST_MESSAGE_EOS | GST_MESSAGE_ERROR)));
    if (!sink.is_over) {
        g_autofree char* detail = nullptr;
        if (GST_MESSAGE_TYPE(message.get()) == GST_MESSAGE_ERROR)
            gst_message_parse_error(message.get(), &error, &detail);
        quit(error ? error->message : "The stream ended.", detail ? detail : "");
    }
    gst_element_set_state(pipeline, GST_STATE_NULL);
    threads.clear();

    const std::chrono::duration<double> wall = sink.last.wall - sink.first.wall;
    return {wall.count() * 1e6 / sink.frames,
            (sink.last.processor - sink.first.processor) / wall.count(), sink.late_frames,
            double(sink.last.launches - sink.first.launches) / sink.frames};
}

void run_job(int count, char** words)
{
    Options options;
    const std::vector<GOptionEntry> entries{
        {"caps", 0, 0, G_OPTION_ARG_STRING_ARRAY, &options.caps, "Of the next input", "CAPS"},
        {"memory", 0, 0, G_OPTION_ARG_STRING, &options.memory, "device, pool, foreign or app",
         "KIND"},
        {"pixels", 0, 0, G_OPTION_ARG_FILENAME, &options.pixels, "Raw frames, in place of noise",
         "FILE"},
        {"pan", 0, 0, G_OPTION_ARG_NONE, &options.pans, "Moving tiles, in place of noise", nullptr},
        {"seconds", 0, 0, G_OPTION_ARG_DOUBLE, &options.seconds, "How long to run", "S"},
        {"copies", 0, 0, G_OPTION_ARG_INT, &options.copies, "Run this many at once", "N"},
        {"regions", 0, 0, G_OPTION_ARG_INT, &options.regions, "Mark this many moving regions", "N"},
        {"live", 0, 0, G_OPTION_ARG_NONE, &options.live, "Feed frames at their own rate", nullptr},
        {"map-flow", 0, 0, G_OPTION_ARG_NONE, &options.maps_flow, "Map each frame's flow meta",
         nullptr},
        {},
    };
    g_autoptr(GOptionContext) parser = g_option_context_new("PIPELINE");
    g_option_context_set_summary(
        parser,
        "Prints microseconds a frame, the cores in use, the late frames, the most resident "
        "kilobytes and the launches a frame. The pipeline ends in a sink named out. With no "
        "arguments, each line of standard input holds a set of them.");
    g_option_context_add_main_entries(parser, entries.data(), nullptr);
    g_autoptr(GError) error = nullptr;
    if (!g_option_context_parse(parser, &count, &words, &error) || count != 2 || !options.caps)
        quit(error ? error->message : "Give --caps and one pipeline.");

    Together all{std::latch(std::ptrdiff_t{options.copies} * g_strv_length(options.caps)),
                 std::latch(options.copies)};
    std::vector<std::future<Result>> copies(options.copies);
    for (auto& copy : copies)
        copy =
            std::async(std::launch::async, [&] { return time_pipeline(words[1], options, all); });
    Result worst{};
    for (auto& copy : copies) {
        const Result result = copy.get();
        worst = {std::max(worst.microseconds, result.microseconds),
                 std::max(worst.cores, result.cores), worst.late_frames + result.late_frames,
                 result.launches};
    }
    g_print("%f %f %d %ld %f\n", worst.microseconds, worst.cores, worst.late_frames,
            most_kilobytes(), worst.launches);
}

} // namespace
} // namespace timing

int main(int count, char** words)
{
    gst_init(&count, &words);
    if (count > 1)
        timing::run_job(count, words);
    for (std::string line; count == 1 && std::getline(std::cin, line);) {
        int given = 0;
        g_auto(GStrv) arguments = nullptr;
        g_shell_parse_argv(("time-pipeline " + line).c_str(), &given, &arguments, nullptr);
        // The parser drops words from the array that it is given, and frees none.
        timing::run_job(given, std::vector(arguments, arguments + given + 1).data());
    }
    return 0;
}
