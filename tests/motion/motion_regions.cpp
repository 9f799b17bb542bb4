// oclmotion's regions over time, and its areas.
#include "motion/surveillance.hpp"

using namespace test;
using namespace test::surveillance;

namespace {

using Path = std::function<Box(int index)>;

/// Checks that, from frame `first` on, one id covers the mover and little else. Gives the id.
int check_followed(const Report& report, const Path& path, int first, int end)
{
    const auto best_in = [&](int index) {
        CHECK(!report.regions.at(index).empty(), "in frame ", index);
        return std::ranges::max(report.regions[index], {}, [&](const Region& region) {
            return path(index).share_in(region.box) + region.box.share_in(path(index));
        });
    };
    const int id = best_in(first).id;
    for (int index = first; index < end; ++index) {
        const Region region = best_in(index);
        CHECK(region.id == id, "id ", region.id, " in frame ", index);
        CHECK(path(index).share_in(region.box) > 0.9, path(index).share_in(region.box),
              " of it in frame ", index);
        CHECK(region.box.share_in(path(index)) > 0.35, region.box.share_in(path(index)),
              " of the box in frame ", index);
    }
    return id;
}

std::string watching(const std::string& name)
{
    if (data_file(name).empty())
        skip("the shared data is not there");
    need_whole_gstreamer();
    return "filesrc location=" + data_file(name) +
           " ! decodebin ! videoconvert ! video/x-raw,format=GRAY8 ! oclmotion";
}

Box rightwards(int index) { return {20.0 + 6 * index, 30, 40, 56}; }
Box leftwards(int index) { return {320.0 - 6 * index, 140, 40, 56}; }

const Clip two_movers{16, [](int index) {
                          return Canvas().add_mover(rightwards(index)).add_mover(leftwards(index));
                      }};

} // namespace

TEST(each_mover_keeps_an_id_of_its_own)
{
    const Report report = watch(two_movers);
    CHECK(check_followed(report, rightwards, 2, 16) != check_followed(report, leftwards, 2, 16));
    CHECK_EQUAL(report.regions.back().size(), 2U);
}

TEST(movers_that_cross_keep_their_ids)
{
    const Path back = [](int index) { return Box{260.0 - 6 * index, 50, 40, 56}; };
    const Report report =
        watch({36, [&](int index) {
                   return Canvas().add_mover(rightwards(index)).add_mover(back(index));
               }});
    for (const Path& path : {Path(rightwards), back})
        CHECK_EQUAL(check_followed(report, path, 31, 36), check_followed(report, path, 2, 12));
}

TEST_EACH(a_plain_mover_is_covered_whole, start, {"20", "-120"})
{
    const Path path = [&](int index) { return Box{std::stod(start) + 6 * index, 60, 120, 72}; };
    const Report report = watch({36, [&](int index) { return Canvas().fill(path(index), 0.8); }});
    check_followed(report, path, start == "20" ? 2 : 21, 36);
    CHECK_EQUAL(report.regions.back().size(), 1U);
}

TEST(a_mover_that_fills_most_of_the_frame_is_not_taken_for_the_background)
{
    const Path path = [](int index) { return Box{10.0 + 4 * index, 10, 280, 196}; };
    check_followed(watch({14, [&](int index) { return Canvas().add_mover(path(index)); }}), path, 7,
                   14);
}

TEST(a_region_does_not_blink_at_repeated_or_disturbed_frames)
{
    const Path path = [](int index) { return rightwards(index / 2 * 2); };
    const Report report = watch({20, [&](int index) {
                                     Canvas picture = Canvas().add_mover(path(index));
                                     return index == 10   ? picture.add_mover({0, 0, 250, 150})
                                            : index == 15 ? picture.fill({0, 0, width, height}, 0)
                                                          : picture;
                                 }});
    check_followed(report, path, 4, 20);
}

TEST(a_region_stays_for_hold_where_its_mover_stops)
{
    const Path path = [](int index) { return rightwards(std::min(index, 10)); };
    const Report report =
        watch({30, [&](int index) { return Canvas().add_mover(path(index)); }}, "hold=1.5");
    check_followed(report, path, 2, 26);
    CHECK(report.regions[26].empty());
    CHECK_EQUAL(report.events, "start 2, end 26");
}

TEST(a_region_leaves_the_frame_with_its_mover)
{
    const Report report = watch({20, [](int index) {
                                     return Canvas().add_mover({220.0 + 12 * index, 80, 40, 56});
                                 }});
    CHECK_EQUAL(report.regions[10].size(), 1U);
    CHECK(report.regions[15].empty());
    CHECK_EQUAL(report.events, "start 2, end 19");
}

TEST(real_walkers_keep_their_ids)
{
    Rig rig(watching("video/campus-768x576.avi"));
    // Three people are in view, well apart, until a fourth walks in.
    for (int index = 0; index < 9; ++index) {
        std::vector<int> ids;
        for (const Region& region : regions_on(gst_sample_get_buffer(rig.pull_sample().get())))
            ids.push_back(region.id);
        std::ranges::sort(ids);
        CHECK(index < 2 ? ids.empty() : ids == std::vector({0, 1, 2}), "in frame ", index);
    }
}

SLOW_TEST(a_drifting_camera_is_not_taken_for_a_large_mover)
{
    Rig rig(watching("video/graffiti-1080p60.mp4"));
    std::vector<Region> regions;
    for (int index = 0; index < 45; ++index)
        regions = regions_on(gst_sample_get_buffer(rig.pull_sample().get()));
    CHECK(!regions.empty()); // The painter.
    CHECK(regions[0].box.width < 1920 / 3.0, regions[0].box.width);
}

TEST(ignored_areas_never_count)
{
    const Report report = watch(two_movers, "ignore=0,0,1,0,1,0.5,0,0.5");
    check_followed(report, leftwards, 2, 16);
    for (const std::vector<Region>& regions : report.regions)
        CHECK(regions.size() <= 1);
    CHECK_EQUAL(watch(two_movers, "ignore=\"0,0,1,0.5;0,0.5,1,0.5\"").events, "");
    CHECK_EQUAL(watch(two_movers, "ignore=0,0,1,0.5 zones=0,0,1,0.5").events, "");
}

TEST(an_area_that_just_fits_hides_what_is_in_it)
{
    const auto screen = [](int index) {
        return Canvas().paint({97, 55, 96, 54}, [&](double x, double y) {
            return landscape(x, y, index + 1) + index % 3 * 0.2;
        });
    };
    CHECK(!watch({10, screen}).events.empty());
    CHECK_EQUAL(
        watch({10, screen}, join("ignore=", 97.0 / width, ",", 55.0 / height, ",0.25,0.25")).events,
        "");
}

TEST(zones_alone_count_and_are_named)
{
    const Report report = watch(two_movers, "zones=\"lawn:0,0,1,0.5;shed:0,0.9,0.1,0.1\"");
    check_followed(report, rightwards, 2, 16);
    CHECK_EQUAL(report.regions.back().size(), 1U);
    CHECK_EQUAL(report.regions.back()[0].zone, "lawn");
    CHECK_EQUAL(report.events, "start 2 lawn, end 15 lawn");
    CHECK_EQUAL(watch(two_movers, "zones=0,0,1,0.5").events, "start 2, end 15");
}

TEST(each_zone_has_its_own_events)
{
    // Its front reaches the door in frame 17, and its back leaves the path in frame 13.
    const Report report =
        watch({28, [](int index) { return Canvas().add_mover(rightwards(index)); }},
              "hold=0.5 zones=\"path:0,0,0.25,1;door:0.4167,0,0.5,1\"");
    CHECK(g_regex_match_simple("^start 2 path, start 1[89] door, end 2[0-3] path, end 27 door$",
                               report.events.c_str(), {}, {}),
          report.events);
    CHECK_EQUAL(report.regions[5].at(0).zone, "path");
    CHECK_EQUAL(report.regions[25].at(0).zone, "door");
    CHECK_EQUAL(report.regions[25][0].id, report.regions[5][0].id);
}

TEST_EACH(a_malformed_area_is_an_error_that_quotes_it, property, {"ignore", "zones"})
{
    const std::string error =
        launch(join("videotestsrc num-buffers=1 ! oclmotion ", property, "=door:0,0,1 ! fakesink"));
    CHECK(contains(error, "\"door:0,0,1\"") && contains(error, property), error);
}

TEST(areas_change_while_playing_and_a_malformed_one_is_a_warning)
{
    const Report report = watch(two_movers, "ignore=0,0,1,1", [](Rig& rig, int index) {
        if (index == 3 || index == 8)
            g_object_set(rig.element("tested"), "ignore", index == 3 ? "0,0,half" : "", nullptr);
        if (index == 7) {
            const std::vector<std::string> warnings = rig.messages(GST_MESSAGE_WARNING);
            CHECK(warnings.size() == 1 && contains(warnings[0], "0,0,half"), warnings.size());
        }
    });
    CHECK(report.first_start() >= 7 && report.first_start() <= 9, report.events);
}
