#include "motion/surveillance.hpp"

#include <random>

namespace test::surveillance {
namespace {

double overlap(double start, double size, double other_start, double other_size)
{
    return std::max(std::min(start + size, other_start + other_size) - std::max(start, other_start),
                    0.0);
}

std::string events_on_bus(Rig& rig, const std::function<int(GstClockTime)>& frame_at)
{
    std::string events;
    for (const std::string& text : rig.messages(GST_MESSAGE_ELEMENT)) {
        const Owned<GstStructure> fields(gst_structure_from_string(text.c_str(), nullptr));
        CHECK(fields, text);
        guint64 time = 0;
        CHECK(gst_structure_get_uint64(fields.get(), "timestamp", &time), text);
        const char* zone = gst_structure_get_string(fields.get(), "zone");
        events +=
            join(events.empty() ? "" : ", ", text.starts_with("motion-start") ? "start " : "end ",
                 frame_at(time), zone ? " " : "", zone ? zone : "");
    }
    return events;
}

} // namespace

double Box::share_in(const Box& other) const
{
    return overlap(x, width, other.x, other.width) * overlap(y, height, other.y, other.height) /
           (width * height);
}

Canvas::Canvas()
{
    static const Canvas usual([](double x, double y) { return 0.7 * landscape(x, y); });
    levels_ = usual.levels_;
}

Canvas::Canvas(const std::function<double(double, double)>& level) : levels_(width * height)
{
    paint({0, 0, width, height}, level);
}

Canvas& Canvas::paint(const Box& box, const std::function<double(double, double)>& level)
{
    for (int y = std::max(int(box.y), 0); y < std::min<double>(box.y + box.height, height); ++y)
        for (int x = std::max(int(box.x), 0); x < std::min<double>(box.x + box.width, width); ++x) {
            double& own = levels_[y * width + x];
            own = std::lerp(own, level(x - box.x, y - box.y),
                            Box{1.0 * x, 1.0 * y, 1, 1}.share_in(box));
        }
    return *this;
}

Canvas& Canvas::fill(const Box& box, double level)
{
    return paint(box, [&](double, double) { return level; });
}

Canvas& Canvas::add_mover(const Box& box)
{
    return paint(box, [](double x, double y) { return 2.5 * landscape(x, y, 4) - 0.85; });
}

Canvas& Canvas::write(const std::string& digits, double x, double y, double size)
{
    static constexpr std::array lit{0x3F, 0x06, 0x5B, 0x4F, 0x66, 0x6D, 0x7D, 0x07, 0x7F, 0x6F};
    // In half of a digit's height: clockwise from the top, and then the middle.
    static constexpr std::array<Box, 7> segments{{{0, 0, 1, 0},
                                                  {1, 0, 0, 1},
                                                  {1, 1, 0, 1},
                                                  {0, 2, 1, 0},
                                                  {0, 1, 0, 1},
                                                  {0, 0, 0, 1},
                                                  {0, 1, 1, 0}}};
    const double unit = size / 2;
    for (const char digit : digits) {
        for (const auto& [rim, level] : {std::pair{2.0, 0.0}, {1.0, 1.0}})
            for (std::size_t index = 0; index < segments.size(); ++index)
                if (const Box& bar = segments[index]; lit.at(digit - '0') >> index & 1)
                    fill({x + unit * bar.x - rim, y + unit * bar.y - rim,
                          unit * bar.width + 2 * rim, unit * bar.height + 2 * rim},
                         level);
        x += unit + 6;
    }
    return *this;
}

Owned<GstBuffer> Canvas::buffer(int seed) const
{
    std::minstd_rand random(seed + 1);
    std::vector<guint8> bytes;
    for (const double level : levels_)
        bytes.push_back(guint8(std::clamp(255 * level + double(random() % 7) - 2.5, 0.0, 255.0)));
    return Owned<GstBuffer>(gst_buffer_new_memdup(bytes.data(), bytes.size()));
}

std::vector<Region> regions_on(GstBuffer* buffer)
{
    std::vector<Region> regions;
    gpointer position = nullptr;
    while (GstMeta* found = gst_buffer_iterate_meta_filtered(
               buffer, &position, GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE)) {
        auto* meta = reinterpret_cast<GstVideoRegionOfInterestMeta*>(found);
        const GstStructure* fields = gst_video_region_of_interest_meta_get_param(meta, "motion");
        regions.push_back({meta->id,
                           {1.0 * meta->x, 1.0 * meta->y, 1.0 * meta->w, 1.0 * meta->h},
                           fields ? gst_structure_get_string(fields, "zone") : ""});
    }
    return regions;
}

int Report::first_start() const { return events.empty() ? -1 : std::stoi(events.substr(6)); }

Report watch(const Clip& clip, const std::string& properties,
             const std::function<void(Rig&, int)>& before_frame)
{
    Rig rig("oclmotion name=tested " + properties);
    const std::string format = caps("GRAY8", width, height, "framerate=" + clip.rate);
    for (int index = 0; index < clip.frames; ++index) {
        if (before_frame)
            before_frame(rig, index);
        rig.push(format, clip.frame(index).buffer(index));
    }
    rig.end(0);

    const GstVideoInfo info = Image(format).info();
    const auto frame_at = [&](GstClockTime time) {
        return int(gst_util_uint64_scale_round(time, info.fps_n, GST_SECOND * info.fps_d));
    };
    Report report;
    while (const Owned<GstSample> sample = rig.pull_sample()) {
        GstBuffer* buffer = gst_sample_get_buffer(sample.get());
        report.regions.push_back(regions_on(buffer));
        report.frames.push_back(frame_at(GST_BUFFER_PTS(buffer)));
    }
    report.events = events_on_bus(rig, frame_at);
    return report;
}

} // namespace test::surveillance
