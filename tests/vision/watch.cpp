// docs/examples/watch.py, in which oclmotion and ocltensor work together.
#include "support/elements.hpp"

#include <filesystem>

using namespace test;

namespace {

/// Ten seconds of a still scene, at 10 frames a second. A red square may cross it in the fifth.
std::string write_video(bool has_mover)
{
    const std::string shape = caps("I420", 160, 120, "framerate=10/1");
    std::string path = temporary_file("in.mp4");
    const Image still = Image::paint(shape, [](int x, int y) {
        const double level = 0.6 + 0.1 * std::sin(x / 5.0) * std::sin(y / 7.0);
        return Colour{level, level, level, 1};
    });
    Rig rig("jpegenc ! qtmux ! filesink name=out0 location=" + path);
    for (int index = 0; index < 100; ++index) {
        const auto with_mover = [&](int x, int y) {
            const int left = 20 + 8 * (index - 40);
            const bool is_mover = x >= left && x < left + 40 && y >= 40 && y < 80;
            return is_mover ? Colour{(x - left) / 5 % 2 ? 1 : 0.6, 0, 0, 1} : still.colour(x, y);
        };
        rig.push(has_mover && index / 10 == 4 ? Image::paint(shape, with_mover) : still);
    }
    rig.end(0);
    const Owned<GstMessage> end(gst_bus_timed_pop_filtered(GST_ELEMENT_BUS(rig.pipeline()),
                                                           GST_CLOCK_TIME_NONE, GST_MESSAGE_EOS));
    return path;
}

std::string watch(const std::string& video)
{
    const Output output = shell(join("timeout 100 /usr/bin/python3 docs/examples/watch.py ", video,
                                     " ", temporary_file("")));
    CHECK(output.succeeded, output.text);
    return output.text;
}

} // namespace

SLOW_TEST(the_example_records_only_the_motion_and_hands_over_each_region)
{
    need_whole_gstreamer();
    std::istringstream printed(watch(write_video(true)));
    int red_regions = 0;
    for (std::string line; std::getline(printed, line);) {
        double seconds = 0;
        double red = 0;
        double green = 0;
        CHECK(std::sscanf(line.c_str(), "%lf s: region %*d at [%*[^]]], RGB %lf %lf", &seconds,
                          &red, &green) == 3,
              line);
        CHECK(seconds >= 4 && seconds < 8, line);
        red_regions += int(red > green + 0.1);
    }
    CHECK(red_regions >= 3, printed.str());

    // The event has a second of pre-roll, a second of motion, and two seconds of hold.
    Rig player(
        join("filesrc location=", temporary_file("event-000.ts"), " ! decodebin ! identity"));
    CHECK_NEAR(double(player.finish().size()), 40, 10);
    CHECK(!std::filesystem::exists(temporary_file("event-001.ts")));
}

SLOW_TEST(the_example_ends_with_no_file_if_nothing_moves)
{
    need_whole_gstreamer();
    CHECK_EQUAL(watch(write_video(false)), "");
    CHECK(!std::filesystem::exists(temporary_file("event-000.ts")));
}
