// What holds for the elements that keep frames back.
#include "support/journal.hpp"

using namespace test;

namespace {

const Image& picture()
{
    static const Image image = Image::scene(caps("GRAY8", 64, 48));
    return image;
}

void push(Rig& rig, int count)
{
    for (int index = 0; index < count; ++index)
        CHECK_EQUAL(rig.push(picture()), GST_FLOW_OK);
}

void push_tag(Rig& rig)
{
    gst_pad_push_event(rig.source_pad(),
                       gst_event_new_tag(gst_tag_list_new(GST_TAG_TITLE, "title", nullptr)));
}

} // namespace

TEST_EACH(an_event_waits_for_the_frames_before_it, line,
          {"oclstabilize lookahead=2", "oclinterpolate", "oclinterpolate lookahead=2",
           "oclinterpolate skip-repeats=true"})
{
    Rig rig(line + " name=tested");
    const Journal journal(rig, "tested");
    push(rig, 2);
    push_tag(rig);
    CHECK(!contains(journal.text(), "1"), journal.text());
    push(rig, 3);
    rig.finish();
    CHECK_EQUAL(journal.text(), "0, 1, tag, 2, 3, 4, eos");
}

TEST_EACH(gaps_segments_and_drains_release_the_frames, line,
          {"oclstabilize", "oclinterpolate", "oclinterpolate lookahead=2",
           "oclinterpolate skip-repeats=true"})
{
    Rig rig(line + " name=tested ! fakesink name=out0");
    const Journal journal(rig, "tested");
    push(rig, 2);
    gst_pad_peer_query(rig.source_pad(), Owned<GstQuery>(gst_query_new_drain()).get());
    CHECK_EQUAL(journal.text(), "0, 1");
    push(rig, 1);
    gst_pad_push_event(rig.source_pad(), gst_event_new_gap(3 * frame_time, 0));
    push(rig, 1);
    GstSegment segment;
    gst_segment_init(&segment, GST_FORMAT_TIME);
    gst_pad_push_event(rig.source_pad(), gst_event_new_segment(&segment));
    CHECK_EQUAL(journal.text(), "0, 1, 2, gap 3-3, 3, segment");
}

TEST_EACH(held_frames_that_are_late_are_skipped, line, {"oclstabilize", "oclinterpolate rate=0.25"})
{
    Rig rig(line + " name=tested");
    const Journal journal(rig, "tested");
    push(rig, contains(line, "rate") ? 1 : 4);
    const Owned<GstPad> pad(gst_element_get_static_pad(rig.element("tested"), "src"));
    gst_pad_send_event(
        pad.get(), gst_event_new_qos(GST_QOS_TYPE_UNDERFLOW, 2, frame_time / 2, frame_time / 2));
    rig.finish();
    CHECK_EQUAL(journal.text(), "2, 3, eos");
}

TEST(a_waiting_tag_outlives_a_flush)
{
    Rig rig("oclstabilize name=tested");
    const Journal journal(rig, "tested");
    push(rig, 2);
    push_tag(rig);
    rig.seek(0);
    push(rig, 1);
    rig.finish();
    CHECK(contains(journal.text(), "tag, 0, eos"), journal.text());
}

TEST_EACH(a_pool_of_two_is_enough, line, {"oclstabilize", "oclinterpolate", "oclmotion gate=true"})
{
    for (const bool is_ours : {false, true}) {
        Rig rig(line);
        rig.set_caps(picture().caps());
        const Owned<GstCaps> parsed(gst_caps_from_string(picture().caps().c_str()));
        const Owned<GstQuery> query(gst_query_new_allocation(parsed.get(), TRUE));
        CHECK(gst_pad_peer_query(rig.source_pad(), query.get()));
        GstBufferPool* offered = nullptr;
        if (is_ours)
            gst_query_parse_nth_allocation_pool(query.get(), 0, &offered, nullptr, nullptr,
                                                nullptr);
        const Owned<GstBufferPool> pool(is_ours ? offered : gst_video_buffer_pool_new());
        GstStructure* config = gst_buffer_pool_get_config(pool.get());
        gst_buffer_pool_config_set_params(config, parsed.get(), picture().info().size, 2, 2);
        CHECK(gst_buffer_pool_set_config(pool.get(), config));
        gst_buffer_pool_set_active(pool.get(), TRUE);
        // A starved pool would block here until the test times out.
        for (int index = 0; index < 20; ++index) {
            GstBuffer* buffer = nullptr;
            gst_buffer_pool_acquire_buffer(pool.get(), &buffer, nullptr);
            picture().write_to(buffer);
            CHECK_EQUAL(rig.push(picture().caps(), Owned<GstBuffer>(buffer)), GST_FLOW_OK);
        }
        CHECK_EQUAL(rig.finish().size(), contains(line, "gate") ? 0U : 20U);
        gst_buffer_pool_set_active(pool.get(), FALSE);
    }
}

TEST(held_frames_count_as_latency)
{
    for (const auto& [line, frames] : {std::pair{"oclstabilize", 15},
                                       {"oclstabilize lookahead=0", 0},
                                       {"oclinterpolate", 1},
                                       {"oclinterpolate lookahead=2", 2},
                                       {"oclmotion", 0},
                                       {"oclmotion gate=true pre-roll=0.5", 22},
                                       {"oclmotion gate=true pre-roll=0 min-duration=1", 31}}) {
        Rig rig(join(line, " name=tested"));
        push(rig, 1);
        const Owned<GstQuery> query(gst_query_new_latency());
        const Owned<GstPad> pad(gst_element_get_static_pad(rig.element("tested"), "src"));
        CHECK(gst_pad_query(pad.get(), query.get()));
        GstClockTime least = 0;
        gst_query_parse_latency(query.get(), nullptr, &least, nullptr);
        CHECK_NEAR(double(least), double(frames * frame_time), 100);
    }
}
