// What starts an event of oclmotion's with no options, and what does not.
#include "motion/surveillance.hpp"

#include <complex>
#include <map>
#include <random>

using namespace test;
using namespace test::surveillance;

namespace {

using Scene = std::function<Canvas(int index)>;

/// It passes the full hour after three seconds.
Canvas with_clock(Canvas picture, double seconds, int decimals = 0, double y = 6)
{
    const double time = 12 * 3600 + 3597 + seconds + 1e-6;
    const Owned<char> text(g_strdup_printf("%02d%02d%02d%03d", int(time) / 3600,
                                           int(time) / 60 % 60, int(time) % 60,
                                           int(time * 1000) % 1000));
    return picture.write(std::string(text.get(), 6 + decimals), 20, y, 14);
}

Canvas with_rain(Canvas picture, int index, int drops)
{
    std::mt19937 random(index);
    for (int drop = 0; drop < drops; ++drop) {
        const double x = double(random() % width);
        const double y = double(random() % height);
        for (int row = 0; row < 24; ++row)
            picture.fill({x + row / 6.0, y + row, 1, 1}, 0.8);
    }
    return picture;
}

Canvas with_snow(Canvas picture, int index, int flakes)
{
    std::mt19937 random(1);
    for (int flake = 0; flake < flakes; ++flake) {
        const double size = 2 + double(random() % 4);
        const double x = double(random() % width) + index + 3 * std::sin(flake + index / 5.0);
        const double y = double(random() % height) + size * index;
        picture.fill({std::fmod(x, width), std::fmod(y, height), size, size}, 0.95);
    }
    return picture;
}

/// Through a lens of 80 degrees with barrel distortion, turned by so many radians.
Canvas turned(double pan, double tilt)
{
    return Canvas([&](double x, double y) {
        const double focal = 0.6 * width;
        std::complex<double> ray = std::complex(x - width / 2.0, y - height / 2.0) / focal;
        ray *= 1 + 0.2 * std::norm(ray);
        const double depth = 1 - pan * ray.real() - tilt * ray.imag();
        return landscape(focal * (ray.real() + pan) / depth, focal * (ray.imag() + tilt) / depth);
    });
}

Scene disturbed_at(int frame)
{
    return [frame](int index) {
        return index == frame ? Canvas().add_mover({60, 40, 200, 100}) : Canvas();
    };
}

const std::map<std::string, Clip> nuisances{
    {"clock", {45, [](int i) { return with_clock({}, i / 10.0); }}},
    {"clock_with_milliseconds", {100, [](int i) { return with_clock({}, i / 30.0, 3); }, "30/1"}},
    {"clock_at_one_frame_a_second", {15, [](int i) { return with_clock({}, i); }, "1/1"}},
    {"clock_on_a_slow_camera", {15, [](int i) { return with_clock({}, 10 * i, 0, 90); }, "1/10"}},
    {"clock_in_a_pan", {15, [](int i) { return with_clock(turned(0.01 * i, 0), i / 10.0); }}},
    {"drizzle", {30, [](int i) { return with_rain({}, i, 2); }}},
    {"rain", {30, [](int i) { return with_rain({}, i, 80); }}},
    {"rain_on_a_slow_camera", {10, [](int i) { return with_rain({}, i, 40); }, "1/10"}},
    {"a_few_flakes", {30, [](int i) { return with_snow({}, i, 4); }}},
    {"snow", {30, [](int i) { return with_snow({}, i, 150); }}},
    {"pan", {12, [](int i) { return turned(0.02 * std::clamp(i - 5, -3, 4), 0); }}},
    {"tilt", {12, [](int i) { return turned(0, 0.02 * std::clamp(i - 5, -3, 4)); }}},
    {"disturbed_frame", {35, disturbed_at(5)}},
    {"disturbed_first_frame", {8, disturbed_at(0)}},
    {"disturbed_frame_at_two_a_second", {10, disturbed_at(3), "2/1"}},
    {"cut_on_a_slow_camera",
     {5,
      [](int i) {
          return i < 2 ? Canvas() : Canvas().add_mover({0, 0, width, height});
      },
      "1/10"}},
};

Canvas walker(int index) { return Canvas().add_mover({40.0 + 4 * index, 100, 24, 56}); }

const std::map<std::string, Clip> movers{
    {"far",
     {15,
      [](int i) {
          return Canvas().fill({100.0 + 1.5 * i, 80, 5, 12}, 0);
      }}},
    {"far_and_bright",
     {15,
      [](int i) {
          return Canvas().fill({100.0 + 1.5 * i, 80, 5, 12}, 1);
      }}},
    {"headlights_that_approach",
     {15,
      [](int i) {
          return Canvas().fill({100, 40.0 + 3 * i, 5, 5}, 1).fill({114, 40.0 + 3 * i, 5, 5}, 1);
      }}},
    {"slow",
     {35,
      [](int i) {
          return Canvas().add_mover({100 + 0.1 * i, 80, 40, 56});
      }}},
    {"large",
     {10,
      [](int i) {
          return Canvas().add_mover({10.0 + 4 * i, 10, 290, 196});
      }}},
    {"in_one_frame_of_a_slow_camera",
     {6, [](int i) { return with_clock(i == 4 ? walker(0) : Canvas(), 10 * i); }, "1/10"}},
    {"small_at_one_frame_a_second",
     {5,
      [](int i) {
          return Canvas().fill({20.0 + 50 * i, 80, 8, 16}, 0);
      },
      "1/1"}},
    {"in_rain", {15, [](int i) { return with_rain(walker(i), i, 80); }}},
    {"in_snow", {15, [](int i) { return with_snow(walker(i), i, 150); }}},
    {"in_a_pan",
     {10,
      [](int i) {
          return turned(0.01 * i, 0).add_mover({100.0 + 4 * i, 80, 24, 56});
      }}},
};

std::vector<std::string> names_of(const std::map<std::string, Clip>& clips)
{
    std::vector<std::string> names;
    for (const auto& [name, clip] : clips)
        names.push_back(name);
    return names;
}

} // namespace

TEST_EACH(no_event_starts_for, name, slow(names_of(nuisances)))
{
    CHECK_EQUAL(watch(nuisances.at(name)).events, "");
}

TEST_EACH(an_event_starts_for_a_mover_that_is, name, slow(names_of(movers)))
{
    const Report report = watch(movers.at(name));
    CHECK(report.first_start() > 0);
    CHECK_EQUAL(report.regions.at(report.first_start()).size(), 1U);
}

TEST(a_clock_does_not_keep_an_event_going)
{
    const auto passes_the_clock = [](int index) {
        Canvas picture;
        if (index < 10)
            picture.add_mover({180.0 - 8 * index, 4, 24, 40});
        return with_clock(picture, index / 10.0, 1);
    };
    const Report report = watch({50, passes_the_clock}, "hold=1");
    CHECK(report.first_start() > 0);
    for (int index = 32; index < 50; ++index)
        CHECK(report.regions[index].empty(), "in frame ", index);
}

TEST(min_duration_is_in_seconds)
{
    // It moves for 0.5 s, into frames 5 to 9.
    const Clip clip{20, [](int index) { return walker(std::clamp(index - 4, 0, 5)); }};
    CHECK_EQUAL(watch(clip).first_start(), 6);
    CHECK_EQUAL(watch(clip, "min-duration=0").first_start(), 5);
    CHECK_EQUAL(watch(clip, "min-duration=0.5").first_start(), 9);
    CHECK_EQUAL(watch(clip, "min-duration=0.6").events, "");
    CHECK_EQUAL(watch({20, clip.frame, "20/1"}).first_start(), 8);
}

TEST(the_pre_roll_comes_before_min_duration)
{
    const Clip clip{25, [](int index) { return walker(std::max(index - 9, 0)); }};
    const Report report = watch(clip, "gate=true min-duration=1 pre-roll=0.3");
    CHECK_EQUAL(report.first_start(), 19);
    CHECK_EQUAL(report.frames.at(0), 6); // 0.3 s before the last still frame.
    CHECK_EQUAL(report.frames.size(), 19U);
}
