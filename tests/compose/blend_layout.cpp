// oclblend's grid, cropping to fill, wipes, and inputs that join a live stream.
#include "compose/blending.hpp"

using namespace test;

namespace {

Image grey(double level, int width = 96, int height = 54)
{
    return flat("RGBA", width, height, {level, level, level, 1});
}

/// The levels at the centres of the cells of a grid, in tenths, row by row.
std::string cells_of(const Image& image, int columns, int rows)
{
    std::string text;
    for (int row = 0; row < rows; ++row) {
        for (int column = 0; column < columns; ++column)
            text +=
                join(std::lround(10 * image.luma(image.width() * (2 * column + 1) / (2 * columns),
                                                 image.height() * (2 * row + 1) / (2 * rows))));
        text += ' ';
    }
    return text;
}

/// Records whether one thread builds a program, for as long as this object lives.
class BuildWatch {
public:
    explicit BuildWatch(GThread* thread) : thread_(thread)
    {
        gst_debug_remove_log_function(gst_debug_log_default);
        gst_debug_add_log_function(see, this, nullptr);
        gst_debug_set_active(TRUE);
        gst_debug_set_threshold_for_name("ocl*", GST_LEVEL_INFO);
    }
    BuildWatch(const BuildWatch&) = delete;
    BuildWatch& operator=(const BuildWatch&) = delete;
    ~BuildWatch() { gst_debug_remove_log_function_by_data(this); }

    std::atomic<int> on_it = 0;
    std::atomic<int> elsewhere = 0;
    std::atomic<int> failures_to_precompile = 0;

private:
    static void see(GstDebugCategory* /*category*/, GstDebugLevel /*level*/, const char* /*file*/,
                    const char* /*function*/, int /*line*/, GObject* /*object*/,
                    GstDebugMessage* message, gpointer data)
    {
        BuildWatch& watch = *static_cast<BuildWatch*>(data);
        if (contains(gst_debug_message_get(message), " the program "))
            ++(g_thread_self() == watch.thread_ ? watch.on_it : watch.elsewhere);
        watch.failures_to_precompile +=
            int(contains(gst_debug_message_get(message), "not precompile"));
    }

    GThread* thread_;
};

} // namespace

TEST(a_grid_follows_its_inputs_as_they_come_and_go)
{
    Rig rig(mixer_line("oclblend layout=grid sink_4::fade-start=0.03",
                       {"sink_0", "sink_1", "sink_2", "sink_3", "sink_4"}));
    for (int input = 0; const int frames : {6, 2, 3, 5, 4}) {
        for (int frame = 0; frame < frames; ++frame)
            rig.push(grey(0.1 * (input + 1)), {}, input);
        ++input;
    }
    const std::vector<Image> frames = rig.finish();
    CHECK_EQUAL(frames.size(), 6U);
    for (const Image& frame : frames)
        CHECK(frame.width() == 96 && frame.height() == 54, frame.caps());
    CHECK_EQUAL(cells_of(frames[0], 2, 2), "12 34 ");
    CHECK_EQUAL(cells_of(frames[1], 3, 2), "123 450 ");
    CHECK_EQUAL(cells_of(frames[2], 2, 2), "13 45 ");
    CHECK_EQUAL(cells_of(frames[3], 2, 2), "14 50 ");
    CHECK_EQUAL(cells_of(frames[4], 2, 5), "00 14 14 14 00 ");
    CHECK_EQUAL(difference(frames[5], grey(0.1)), 0);
}

TEST(a_grid_suits_the_shape_of_the_output)
{
    const std::vector pictures{grey(0.1), grey(0.2), grey(0.3)};
    const std::string line = "oclblend layout=grid ! video/x-raw,";
    CHECK_EQUAL(cells_of(stacked(line + "width=288,height=54", pictures), 3, 1), "123 ");
    CHECK_EQUAL(cells_of(stacked(line + "width=96,height=162", pictures), 1, 3), "1 2 3 ");
}

TEST(cropping_fills_the_rectangle_with_the_middle_of_the_picture)
{
    const Image picture = opaque_noise(60, 40);
    const auto check = [&](const std::string& settings, int width, int height, int left, int top) {
        const Image out =
            stacked(join("oclblend sink_0::sizing-policy=keep-aspect-ratio-with-crop",
                         " sink_0::width=", width, " sink_0::height=", height, settings),
                    {picture});
        const Image middle = Image::paint(caps("RGBA", width, height), [&](int x, int y) {
            return picture.colour(left + x, top + y);
        });
        CHECK_EQUAL(difference(out, middle), 0);
    };
    check("", 20, 40, 20, 0);
    check("", 60, 10, 0, 15);
    check(" sink_0::crop-left=10", 20, 40, 25, 0);

    const std::string fill = "::sizing-policy=keep-aspect-ratio-with-crop";
    const Image tiles =
        stacked(join("oclblend layout=grid sink_0", fill, " sink_1", fill), {grey(0.1), grey(0.2)});
    CHECK_EQUAL(cells_of(tiles, 2, 5), "12 12 12 12 12 ");
}

TEST_EACH(a_wipe_uncovers_its_input_behind_a_moving_edge, mode, {"linear", "over"})
{
    constexpr int width = 80;
    constexpr int height = 60;
    // The part of the fade at which the edge passes a point.
    const std::vector<std::pair<std::string, double (*)(double, double)>> shapes{
        {"wipe-left", [](double x, double) { return 1 - x / width; }},
        {"wipe-right", [](double x, double) { return x / width; }},
        {"wipe-up", [](double, double y) { return 1 - y / height; }},
        {"wipe-down", [](double, double y) { return y / height; }},
        {"circle", [](double x, double y) { return std::hypot(x - 40, y - 30) / 50; }}};
    for (const auto& [shape, moment] : shapes) {
        Rig rig(mixer_line(
            join("oclblend mode=", mode, " sink_1::fade-duration=0.1 sink_1::fade-shape=", shape),
            {"sink_0", "sink_1"}));
        for (int frame = 0; frame < 5; ++frame)
            for (const int input : {0, 1})
                rig.push(grey(input == 0 ? 0.2 : 1, width, height), {}, input);
        const std::vector<Image> frames = rig.finish();
        CHECK_EQUAL(frames.size(), 5U);
        for (int frame = 0; frame < 5; ++frame)
            for (int y = 0; y < height; ++y)
                for (int x = 0; x < width; ++x) {
                    const double ahead = frame / 3.0 - moment(x + 0.5, y + 0.5);
                    if (std::abs(ahead) > 0.02 || frame % 3 == 0)
                        CHECK(frames[frame].code(0, x, y) == (ahead > 0 ? 255 : 51), shape, " at ",
                              x, ", ", y, " in frame ", frame);
                }
    }
}

TEST(a_wipes_edge_is_straight_across_both_fields)
{
    const auto halfway = [](const std::string& shape, const std::string& interlacing) {
        Rig rig(mixer_line("oclblend sink_1::fade-duration=0.07 sink_1::fade-shape=" + shape,
                           {"sink_0", "sink_1"}));
        const std::string kind = caps("RGBA", 80, 60, "interlace-mode=" + interlacing);
        for (int frame = 0; frame < 2; ++frame)
            for (const int input : {0, 1})
                rig.push(Image::flat(kind, {double(input), 0, 0, 1}), {}, input);
        Image out = rig.finish().back();
        CHECK(contains(out.caps(), interlacing), out.caps());
        return out;
    };
    for (const char* shape : {"wipe-down", "circle"})
        CHECK(difference(halfway(shape, "interleaved"), halfway(shape, "progressive")) <= 1, shape);
}

// The larger input also gives the output its format, and gives it back when it leaves.
TEST_EACH(a_live_inputs_new_format_is_not_built_on_the_outputs_thread, size,
          slow_except({"smaller"}, {"smaller", "larger"}))
{
    const int side = size == "larger" ? 96 : 32;
    Rig rig(join("videotestsrc is-live=true pattern=black ! ", caps("NV12", 64, 64),
                 " ! oclblend name=mix mode=over ! appsink name=out0",
                 " videotestsrc is-live=true pattern=white ! ", caps("RGBA", side, side),
                 " ! valve name=valve drop=true ! mix.sink_1"));
    const auto await = [&](double luma) {
        for (int frame = 0; std::abs(rig.pull().luma(9, 9) - luma) > 0.01; ++frame)
            CHECK(frame < 3000, "it never shows ", luma);
    };
    for (int frame = 0; frame < 10; ++frame)
        await(0);

    const Owned<GstPad> source(gst_element_get_static_pad(rig.element("mix"), "src"));
    const BuildWatch builds(GST_PAD_TASK(source.get())->thread);
    g_object_set(rig.element("valve"), "drop", FALSE, nullptr);
    await(1);
    g_object_set(rig.element("valve"), "drop", TRUE, nullptr);
    const Owned<GstPad> pad(gst_element_get_static_pad(rig.element("mix"), "sink_1"));
    gst_element_release_request_pad(rig.element("mix"), pad.get());
    await(0);
    CHECK(builds.on_it == 0 && builds.elsewhere > 0, builds.on_it, " and ", builds.elsewhere);
    CHECK_EQUAL(builds.failures_to_precompile.load(), 0);
}
