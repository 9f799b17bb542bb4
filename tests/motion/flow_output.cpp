// What oclflow makes of its vectors: the meta, the pictures and the files.
#include "support/motion.hpp"

#include "shared/flow/flo_file.hpp"

#include <filesystem>
#include <fstream>
#include <numbers>

using namespace test;

namespace {

std::vector<Image> moving(double u, double v, const std::string& format = "NV12")
{
    const std::string all = caps(format, 130, 70);
    return {grey_picture(all, [](int x, int y) { return landscape(x, y); }),
            grey_picture(all, [=](int x, int y) { return landscape(x - u, y - v); })};
}

Owned<GstSample> last_sample(const std::string& line, const std::vector<Image>& frames)
{
    Rig rig(line);
    Owned<GstSample> sample;
    for (const Image& frame : frames) {
        rig.push(frame);
        sample = rig.pull_sample();
    }
    return sample;
}

/// The wheel of Baker, Scharstein, Lewis, Roth, Black and Szeliski.
Colour wheel_colour(Vector vector, double full_speed)
{
    const std::vector<std::pair<double, Colour>> stops{
        {0, {1, 0, 0}},  {15, {1, 1, 0}}, {21, {0, 1, 0}}, {25, {0, 1, 1}},
        {36, {0, 0, 1}}, {49, {1, 0, 1}}, {55, {1, 0, 0}}};
    const double position = 27 * (1 + std::atan2(-vector[1], -vector[0]) / std::numbers::pi);
    const auto to =
        std::ranges::find_if(stops, [&](const auto& stop) { return stop.first > position; });
    const auto from = to - 1;
    const double speed = std::hypot(vector[0], vector[1]) / full_speed;
    Colour colour{0, 0, 0, 1};
    for (int channel = 0; channel < 3; ++channel) {
        const double hue = std::lerp(from->second[channel], to->second[channel],
                                     (position - from->first) / (to->first - from->first));
        colour[channel] = speed <= 1 ? 1 - speed * (1 - hue) : 0.75 * hue;
    }
    return colour;
}

std::string writing_to(const std::string& location)
{
    return launch("videotestsrc num-buffers=2 ! video/x-raw,format=NV12,width=64,height=48 ! "
                  "oclflow view=none location=\"" +
                  location + "\" ! fakesink");
}

} // namespace

TEST(with_no_view_the_picture_passes_through)
{
    const std::vector<Image> frames = moving(2, 1);
    CHECK_EQUAL(difference(run("oclflow view=none", frames).back(), frames.back()), 0);
}

TEST(colours_are_those_of_the_middlebury_wheel)
{
    for (const auto& [u, v] : {Vector{3, 1}, {1, 3}, {-1, 2}, {-3, 1}, {-2, -2}, {2, -3}, {6, 4}}) {
        const Owned<GstSample> sample = last_sample("oclflow max-motion=5", moving(u, v, "RGBA"));
        const ReportedFlow flow(gst_sample_get_buffer(sample.get()));
        const Image out = image_of(sample.get());
        CHECK_NEAR(flow.error({u, v}), 0, 0.3);
        const Image expected =
            Image::paint(out.caps(), [&](int x, int y) { return wheel_colour(flow.at(x, y), 5); });
        CHECK(difference(out, expected) <= 1, difference(out, expected), " at ", u, ", ", v);
    }
}

TEST(by_default_the_colours_follow_the_speed_and_stillness_is_white)
{
    for (const double speed : {3.0, 12.0}) {
        const std::vector<Image> frames = run("oclflow", moving(0, speed, "RGBA"));
        CHECK_EQUAL(difference(frames[0], Image::flat(frames[0].caps(), {1, 1, 1, 1})), 0);
        const Colour yellow = frames[1].colour(60, 30);
        CHECK(yellow[0] == 1 && yellow[1] > 0.8 && yellow[2] < 0.4, yellow[2]);
    }
}

TEST(arrows_point_along_the_motion_over_the_picture)
{
    const std::vector<Image> frames = moving(4, 0);
    const Image out = run("oclflow view=arrows max-motion=4", frames).back();
    const auto is_marked = [&](int dx, int dy) {
        return out.luma(56 + dx, 24 + dy) > frames[1].luma(56 + dx, 24 + dy) + 0.1;
    };
    CHECK(is_marked(-5, 0) && is_marked(0, 0) && is_marked(5, 0));
    CHECK(is_marked(4, 2) && is_marked(4, -2) && !is_marked(-4, 2) && !is_marked(-4, -2));
    CHECK_EQUAL(out.code(0, 56, 30), frames[1].code(0, 56, 30));
}

TEST(vectors_are_enlarged_only_when_mapped_and_then_once)
{
    Rig rig("oclflow view=none");
    // No other test has this size, so there is no idle memory of it to reuse.
    for (const double shift : {0, 2})
        rig.push(Image::scene(caps("NV12", 137, 73), shift));
    rig.pull_sample();
    const Owned<GstSample> sample = rig.pull_sample();
    const auto& allocations = rig.context().counters().allocations;
    const std::uint64_t before = allocations;
    const ReportedFlow flow(gst_sample_get_buffer(sample.get()));
    const std::uint64_t after = allocations;
    CHECK(after > before);
    CHECK(ReportedFlow(gst_sample_get_buffer(sample.get())).pairs == flow.pairs);
    CHECK_EQUAL(allocations.load(), after);
}

TEST(the_meta_outlives_the_pipeline_and_survives_copies)
{
    const Owned<GstSample> sample = last_sample(
        "oclflow view=none ! queue ! videoconvert ! video/x-raw,format=I420", moving(2, 1));
    const Owned<GstBuffer> copy(gst_buffer_copy_deep(gst_sample_get_buffer(sample.get())));
    GstOclFlow fields;
    CHECK(gst_ocl_flow_get(copy.get(), &fields));
    const Owned<GstBuffer> part(
        gst_buffer_copy_region(fields.flow, GST_BUFFER_COPY_MEMORY, 800, 8));
    std::array<float, 2> pair{};
    gst_buffer_extract(part.get(), 0, pair.data(), sizeof pair);

    const ReportedFlow flow(copy.get());
    CHECK_NEAR(flow.error({2, 1}), 0, 0.3);
    CHECK(flow.at(100, 0) == (Vector{pair[0], pair[1]}));
}

TEST(scaling_the_picture_drops_the_meta)
{
    GstOclFlow fields;
    CHECK(!gst_ocl_flow_get(
        gst_sample_get_buffer(
            last_sample("oclflow view=none ! videoscale ! video/x-raw,width=64", moving(2, 1))
                .get()),
        &fields));
}

TEST(a_second_oclflow_replaces_the_meta)
{
    CHECK(
        flows_of("oclflow view=none preset=fast ! oclflow view=none", moving(2, 1)).back().pairs ==
        flows_of("oclflow view=none", moving(2, 1)).back().pairs);
}

TEST(each_frame_gets_a_middlebury_file)
{
    const std::vector<ReportedFlow> flows =
        flows_of("oclflow view=none location=" + temporary_file("100%%-%05d.flo"), moving(2, 1));
    for (const int index : {0, 1}) {
        std::ifstream file(temporary_file(join("100%-0000", index, ".flo")), std::ios::binary);
        const std::string bytes(std::istreambuf_iterator<char>(file), {});
        CHECK(bytes.starts_with(std::string("PIEH\x82\0\0\0\x46\0\0\0", 12)));
        CHECK(bytes.substr(12) ==
              std::string_view(reinterpret_cast<const char*>(flows[index].pairs.data()),
                               std::size_t{130} * 70 * 8));
    }
    CHECK(!std::filesystem::exists(temporary_file("100%-00002.flo")));
}

TEST(a_pattern_takes_one_number)
{
    CHECK_EQUAL(ocl::numbered_path("a%d", 12), "a12");
    CHECK_EQUAL(ocl::numbered_path("%03u%%d", 1234), "1234%d");
    CHECK_EQUAL(ocl::numbered_path("%3i", 7), "  7");
    CHECK_EQUAL(ocl::numbered_path("plain\xFF.flo", 7), "plain\xFF.flo");
    for (const std::string pattern : {"%s", "%n", "%d-%d", "50%", "%999999999d", "%1$d", "%ld"})
        CHECK(contains(writing_to(temporary_file(pattern)), pattern + "\" is not a valid pattern"),
              pattern);
}

TEST(a_file_that_cannot_be_written_is_an_error)
{
    const std::string error = writing_to(temporary_file("missing/%d.flo"));
    CHECK(contains(error, "Cannot write") && contains(error, "missing/0.flo") &&
              contains(error, g_strerror(ENOENT)),
          error);
    CHECK(contains(writing_to("/dev/full"), g_strerror(ENOSPC)));
}
