#include "sample_run.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>

namespace ocl::check {
namespace {

constexpr int tile_columns = 4;
constexpr int tile_rows = 3;
constexpr int distinct_frames = 6;

/// A texture that pans, a fine pattern on it that does not, and a bright square that crosses both.
double picture(int component, int x, int y, int frame)
{
    const double across = x + 2.0 * frame;
    const double down = y + 1.0 * frame;
    if (component != 0)
        return 128 +
               45 * std::sin((across + (component == 1 ? down : -down)) / (30 + 17 * component));
    if (std::abs(x - 200 - 9 * frame) < 40 && std::abs(y - 170) < 40)
        return 225;
    const unsigned hash = (unsigned(x + 977 * y + 31 * frame) * 2654435761U) >> 29U;
    return 70 + 0.12 * x + 25 * std::sin(across / 7) * std::sin(down / 5) +
           20 * std::sin(across / 23 + down / 31) + hash;
}

Owned<GstBuffer> make_frame(const GstVideoInfo& info, int index, const Allocate& allocate)
{
    Owned<GstBuffer> buffer(gst_buffer_new());
    gst_buffer_append_memory(buffer.get(), allocate
                                               ? allocate(info.size).release()
                                               : gst_allocator_alloc(nullptr, info.size, nullptr));
    GstVideoFrame frame;
    if (!gst_video_frame_map(&frame, &info, buffer.get(), GST_MAP_WRITE))
        throw std::runtime_error("An input frame cannot be mapped.");
    for (int component = 0; component < 3; ++component) {
        const int step = component == 0 ? 1 : 2;
        for (int y = 0; y < clip_height / step; ++y)
            for (int x = 0; x < clip_width; x += step)
                GST_VIDEO_FRAME_COMP_DATA(&frame, component)
        [y * GST_VIDEO_FRAME_COMP_STRIDE(&frame, component) + x] =
            guint8(picture(component, x, y * step, index));
    }
    gst_video_frame_unmap(&frame);
    return buffer;
}

/// Any format, as rows of AYUV or ARGB with 8-bit levels.
std::vector<std::vector<double>> unpack(const GstVideoFrame& frame)
{
    const GstVideoFormatInfo& format = *frame.info.finfo;
    const bool is_deep = gst_video_format_get_info(format.unpack_format)->bits > 8;
    const int samples = 4 * frame.info.width;
    std::vector<std::vector<double>> rows;
    std::vector<guint16> line(samples + 64);
    for (int y = 0; y < frame.info.height; ++y) {
        format.unpack_func(&format, GST_VIDEO_PACK_FLAG_NONE, line.data(), frame.data,
                           frame.info.stride, 0, y, frame.info.width);
        std::vector<double>& row = rows.emplace_back(samples);
        for (int index = 0; index < samples; ++index)
            row[index] =
                is_deep ? line[index] / 257.0 : reinterpret_cast<guint8*>(line.data())[index];
    }
    return rows;
}

std::vector<double> values_of(GstSample* sample)
{
    GstVideoInfo info;
    GstVideoFrame frame;
    if (!sample || !gst_video_info_from_caps(&info, gst_sample_get_caps(sample)) ||
        !gst_video_frame_map(&frame, &info, gst_sample_get_buffer(sample), GST_MAP_READ))
        throw std::runtime_error("No frame came out that can be read.");
    const std::vector<std::vector<double>> rows = unpack(frame);
    gst_video_frame_unmap(&frame);

    constexpr int tiles = tile_columns * tile_rows;
    const double share = double(tiles) / info.width / info.height;
    std::vector<double> values(std::size_t{4} * tiles * 2);
    for (int y = 0; y < info.height; ++y) {
        for (int index = 0; index < 4 * info.width; ++index) {
            const int tile =
                y * tile_rows / info.height * tile_columns + index / 4 * tile_columns / info.width;
            const double value = rows[y][index];
            const int first = 2 * (index % 4 * tiles + tile);
            values[first] += share * value;
            values[first + 1] += share * (std::abs(value - rows[y][index < 4 ? index : index - 4]) +
                                          std::abs(value - rows[std::max(y - 1, 0)][index]));
        }
    }
    return values;
}

/// Stops the pipeline as it goes.
struct Pipeline {
    explicit Pipeline(const std::string& line)
    {
        g_autoptr(GError) error = nullptr;
        bin.reset(gst_parse_launch(line.c_str(), &error));
        if (error)
            throw std::runtime_error(error->message);
    }
    Pipeline(const Pipeline&) = delete;
    Pipeline& operator=(const Pipeline&) = delete;
    ~Pipeline() { gst_element_set_state(bin.get(), GST_STATE_NULL); }

    Owned<GstElement> operator[](const char* name) const
    {
        return Owned<GstElement>(gst_bin_get_by_name(GST_BIN(bin.get()), name));
    }

    void play_to_end() const
    {
        gst_element_set_state(bin.get(), GST_STATE_PLAYING);
        const Owned<GstMessage> message(
            gst_bus_timed_pop_filtered(GST_ELEMENT_BUS(bin.get()), GST_CLOCK_TIME_NONE,
                                       GstMessageType(GST_MESSAGE_EOS | GST_MESSAGE_ERROR)));
        if (GST_MESSAGE_TYPE(message.get()) == GST_MESSAGE_EOS)
            return;
        g_autoptr(GError) error = nullptr;
        gst_message_parse_error(message.get(), &error, nullptr);
        throw std::runtime_error(error->message);
    }

    Owned<GstElement> bin;
};

/// The state of one run, which the pipeline's threads share.
struct Stream {
    /// The clip goes back and forth, so that its motion has no cut.
    static void feed(GstElement* source, guint /*size*/, Stream* stream)
    {
        GstFlowReturn flow = GST_FLOW_OK;
        if (stream->sent == stream->frames)
            return g_signal_emit_by_name(source, "end-of-stream", &flow);
        constexpr int last = distinct_frames - 1;
        const int index = last - std::abs(stream->sent % (2 * last) - last);
        const Owned<GstBuffer> buffer(gst_buffer_copy(stream->clip.at(index).get()));
        GST_BUFFER_DURATION(buffer.get()) = GST_SECOND / 25;
        GST_BUFFER_PTS(buffer.get()) = stream->sent++ * GST_SECOND / 25;
        g_signal_emit_by_name(source, "push-buffer", buffer.get(), &flow);
    }

    static void note(GstElement* /*sink*/, GstBuffer* /*buffer*/, GstPad* /*pad*/, Stream* stream)
    {
        stream->arrivals.push_back(g_get_monotonic_time());
    }

    int frames;
    int sent = 0;
    std::vector<Owned<GstBuffer>> clip = {};
    std::vector<gint64> arrivals = {}; // In microseconds.
};

} // namespace

SampleRun run_sample(const std::string& line, int frames, const Allocate& allocate)
{
    GstVideoInfo info;
    gst_video_info_set_format(&info, GST_VIDEO_FORMAT_NV12, clip_width, clip_height);
    info.fps_n = 25;
    Stream stream{frames};
    for (int index = 0; index < distinct_frames; ++index)
        stream.clip.push_back(make_frame(info, index, allocate));

    const Pipeline pipeline("appsrc name=source format=time ! " + line +
                            " ! fakesink name=sink sync=false signal-handoffs=true");
    g_object_set(pipeline["source"].get(), "caps",
                 Owned<GstCaps>(gst_video_info_to_caps(&info)).get(), nullptr);
    g_signal_connect(pipeline["source"].get(), "need-data", G_CALLBACK(Stream::feed), &stream);
    g_signal_connect(pipeline["sink"].get(), "handoff", G_CALLBACK(Stream::note), &stream);
    pipeline.play_to_end();

    GstSample* last = nullptr;
    g_object_get(pipeline["sink"].get(), "last-sample", &last, nullptr);
    std::vector<double> values = values_of(Owned<GstSample>(last).get());
    const auto intervals = double(std::max<std::size_t>(stream.arrivals.size() - 1, 1));
    return {std::move(values),
            double(stream.arrivals.back() - stream.arrivals.front()) / 1e6 / intervals};
}

std::string compare(const std::vector<double>& values, const std::vector<double>& known)
{
    if (values.size() != known.size())
        return "its known values are of another version of this program";
    for (std::size_t index = 0; index < values.size(); ++index) {
        // Devices round differently, and an estimate of motion turns that into more.
        const bool is_mean = index % 2 == 0;
        if (std::abs(values[index] - known[index]) <= (is_mean ? 1 : 0.25 + 0.03 * known[index]))
            continue;
        return Owned<char>(g_strdup_printf("the %s of a tile is %.1f levels, and should be %.1f",
                                           is_mean ? "mean" : "detail", values[index],
                                           known[index]))
            .get();
    }
    return {};
}

std::vector<std::string> registered_elements()
{
    std::vector<std::string> names;
    GList* features = gst_registry_get_feature_list_by_plugin(gst_registry_get(), "opencl");
    for (GList* feature = features; feature; feature = feature->next)
        if (GST_IS_ELEMENT_FACTORY(feature->data))
            names.emplace_back(GST_OBJECT_NAME(feature->data));
    gst_plugin_feature_list_free(features);
    std::ranges::sort(names);
    return names;
}

} // namespace ocl::check
