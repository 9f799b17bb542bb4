#include "restoration/fields.hpp"

using namespace test;

namespace {

constexpr int width = 128;
constexpr int height = 64;
constexpr GstClockTime field_time = 20 * GST_MSECOND;
constexpr int interlaced = GST_VIDEO_BUFFER_FLAG_INTERLACED;
constexpr int top_first = GST_VIDEO_BUFFER_FLAG_TFF;
const std::string grey = caps("GRAY8", width, height, "framerate=25/1");

/// One input buffer, by the number of its first field.
struct Input {
    Image picture;
    int first_field;
    int fields = 2;
    int flags = 0;
};

Owned<GstBuffer> buffer_of(const Input& input)
{
    Owned<GstBuffer> buffer = input.picture.buffer();
    GST_BUFFER_PTS(buffer.get()) = input.first_field * field_time;
    GST_BUFFER_DURATION(buffer.get()) = input.fields * field_time;
    GST_BUFFER_FLAG_SET(buffer.get(), input.flags);
    return buffer;
}

struct Outputs {
    explicit Outputs(Rig& rig)
    {
        rig.end(0);
        while (Owned<GstSample> sample = rig.pull_sample()) {
            frames.push_back(image_of(sample.get()));
            buffers.emplace_back(gst_buffer_ref(gst_sample_get_buffer(sample.get())));
        }
    }

    /// That they are progressive, and follow each other without a gap at this many fields each.
    void check_timing(int fields) const
    {
        CHECK(!frames.empty());
        for (std::size_t index = 0; index < frames.size(); ++index) {
            const GstVideoInfo& info = frames[index].info();
            CHECK(!GST_VIDEO_INFO_IS_INTERLACED(&info));
            CHECK_EQUAL(info.fps_n, 50 / fields * info.fps_d);
            CHECK_EQUAL(GST_BUFFER_PTS(buffers[index].get()), index * fields * field_time);
            CHECK_EQUAL(GST_BUFFER_DURATION(buffers[index].get()), fields * field_time);
            CHECK_EQUAL(GST_BUFFER_FLAGS(buffers[index].get()) & (interlaced | top_first), 0U);
        }
    }

    std::vector<Image> frames;
    std::vector<Owned<GstBuffer>> buffers;
};

/// `shape` replaces the pictures' own caps.
Outputs outputs_of(const std::string& properties, const std::vector<Input>& inputs,
                   const std::string& shape = "")
{
    Rig rig("ocldeinterlace " + properties);
    for (const Input& input : inputs)
        CHECK_EQUAL(rig.push(shape.empty() ? input.picture.caps() : shape, buffer_of(input)),
                    GST_FLOW_OK);
    return Outputs(rig);
}

std::vector<Input> in_turn(const std::vector<Image>& frames, int flags = 0)
{
    std::vector<Input> inputs;
    inputs.reserve(frames.size());
    for (const Image& frame : frames)
        inputs.push_back({frame, 2 * int(inputs.size()), 2, flags});
    return inputs;
}

std::vector<Image> every_other(const std::vector<Image>& frames)
{
    std::vector<Image> kept;
    for (std::size_t index = 0; index < frames.size(); index += 2)
        kept.push_back(frames[index]);
    return kept;
}

GstClockTime latency_of(Rig& rig)
{
    const Owned<GstQuery> query(gst_query_new_latency());
    const Owned<GstPad> pad(gst_element_get_static_pad(rig.element("tested"), "src"));
    CHECK(gst_pad_query(pad.get(), query.get()));
    GstClockTime least = 0;
    gst_query_parse_latency(query.get(), nullptr, &least, nullptr);
    return least;
}

} // namespace

TEST_EACH(the_first_fields_alone_keep_the_frame_rate, preset, {"fast", "best"})
{
    const auto inputs = in_turn(woven(pan(grey, 8)));
    const Outputs all = outputs_of("preset=" + preset, inputs);
    const Outputs first = outputs_of("fields=first preset=" + preset, inputs);
    all.check_timing(1);
    first.check_timing(2);
    CHECK_EQUAL(all.frames.size(), 8U);
    check_same(first.frames, every_other(all.frames));
}

TEST(progressive_video_passes_as_it_is_and_at_once)
{
    Rig rig("ocldeinterlace name=tested");
    const Image picture = Image::noise(grey);
    const Owned<GstBuffer> input = buffer_of({picture, 0});
    rig.push(grey, Owned<GstBuffer>(gst_buffer_ref(input.get())));
    const Owned<GstSample> sample = rig.pull_sample();
    CHECK(gst_buffer_peek_memory(gst_sample_get_buffer(sample.get()), 0) ==
          gst_buffer_peek_memory(input.get(), 0));
    CHECK_EQUAL(image_of(sample.get()).info().fps_n, 25);
    CHECK_EQUAL(latency_of(rig), 0U);
}

TEST(the_latency_covers_the_wait_for_the_next_frame)
{
    Rig rig("ocldeinterlace name=tested");
    const auto truth = pan(grey, 4);
    for (const Input& input : in_turn(woven(truth)))
        rig.push(input.picture.caps(), buffer_of(input));
    for (const int index : {0, 1})
        CHECK(psnr(rig.pull(), truth[index]) > 30);
    CHECK_EQUAL(latency_of(rig), 3 * field_time);
}

TEST(flags_and_properties_give_the_field_order)
{
    const auto truth = pan(grey, 6);
    const auto top = run("ocldeinterlace", woven(truth));
    const auto bottom = run("ocldeinterlace", woven(truth, 1));
    const auto made = [&](const std::string& properties, int first, const char* mode, int flags) {
        const Outputs outputs = outputs_of(
            properties, in_turn(woven(truth, first, join("interlace-mode=", mode)), flags));
        outputs.check_timing(1);
        return outputs.frames;
    };
    check_same(made("", 0, "interleaved", top_first), top);
    check_same(made("", 1, "interleaved", 0), bottom);
    check_same(made("", 1, "mixed,field-order=top-field-first", interlaced), bottom);
    check_same(made("field-order=top-first", 0, "interleaved", 0), top);
    check_same(made("mode=force", 0, "mixed", 0), top);
    check_same(made("mode=force", 0, "progressive", 0), top);
    check_same(made("mode=force field-order=bottom-first", 1, "progressive", 0), bottom);
}

TEST(a_mixed_stream_keeps_its_progressive_frames_and_a_steady_rate)
{
    const auto truth = pan(grey, 4);
    const auto top = woven(truth, 0, "interlace-mode=mixed");
    const auto bottom = woven(truth, 1, "interlace-mode=mixed");
    const Image whole = Image::noise(top[0].caps());
    const Outputs outputs = outputs_of("", {{top[0], 0, 2, interlaced | top_first},
                                            {top[1], 2, 2, interlaced | top_first},
                                            {bottom[0], 4, 2, interlaced},
                                            {bottom[1], 6, 2, interlaced},
                                            {whole, 8, 3, GST_VIDEO_BUFFER_FLAG_RFF},
                                            {top[0], 11, 2, interlaced | top_first},
                                            {top[1], 13, 2, interlaced | top_first}});
    outputs.check_timing(1);
    const auto from_top = run("ocldeinterlace", woven(truth));
    auto expected = from_top;
    std::ranges::copy(run("ocldeinterlace", woven(truth, 1)), std::back_inserter(expected));
    expected.insert(expected.end(), 3, whole);
    std::ranges::copy(from_top, std::back_inserter(expected));
    check_same(outputs.frames, expected);
}

TEST(a_repeated_field_gives_a_third_frame)
{
    const auto film = pan(grey + ",interlace-mode=interleaved", 4, 5);
    constexpr int repeats = GST_VIDEO_BUFFER_FLAG_RFF;
    const Outputs outputs = outputs_of("", {{film[0], 0, 3, top_first | repeats},
                                            {film[1], 3, 2, 0},
                                            {film[2], 5, 3, repeats},
                                            {film[3], 8, 2, top_first}});
    outputs.check_timing(1);
    check_same(outputs.frames, {film[0], film[0], film[0], film[1], film[1], film[2], film[2],
                                film[2], film[3], film[3]});
}

TEST_EACH(separate_fields_give_the_same_frames_as_woven_ones, order, {"top", "bottom"})
{
    const int first = int(order == "bottom");
    const auto truth = pan(caps("NV12", width, height, "framerate=25/1"), 8);
    std::vector<Input> inputs;
    for (int index = 0; index < 8; ++index) {
        const int parity = (index + first) % 2;
        const auto code = [&](int component, int x, int y) {
            return truth[index].code(component, x, 2 * y + parity);
        };
        inputs.push_back(
            {from_codes(caps("NV12", width, height / 2), code), index, 1,
             parity == 0 ? GST_VIDEO_BUFFER_FLAG_TOP_FIELD : GST_VIDEO_BUFFER_FLAG_BOTTOM_FIELD});
    }
    const std::string shape =
        join("video/x-raw(format:Interlaced),format=NV12,width=", width, ",height=", height,
             ",framerate=25/1,interlace-mode=alternate,", "field-order=", order, "-field-first");
    const auto expected = run("ocldeinterlace preset=fast", woven(truth, first));
    const Outputs all = outputs_of("preset=fast", inputs, shape);
    all.check_timing(1);
    check_same(all.frames, expected);
    const Outputs some = outputs_of("preset=fast fields=first", inputs, shape);
    some.check_timing(2);
    check_same(some.frames, every_other(expected));
    CHECK_NEAR(psnr(outputs_of("", inputs, shape).frames.at(4), truth[4]),
               psnr(run("ocldeinterlace", woven(truth, first)).at(4), truth[4]), 0.5);
}

TEST(fields_in_planes_of_their_own_are_refused)
{
    Rig rig("ocldeinterlace");
    CHECK_EQUAL(rig.push(grey + ",interlace-mode=fields", Image(grey).buffer()),
                GST_FLOW_NOT_NEGOTIATED);
}

TEST(captions_come_once_and_time_codes_count_the_new_frames)
{
    Rig rig("ocldeinterlace");
    for (const Input& input : in_turn(woven(pan(grey, 6)))) {
        Owned<GstBuffer> buffer = buffer_of(input);
        const std::array<guint8, 2> text{guint8(input.first_field), 0};
        gst_buffer_add_video_caption_meta(buffer.get(), GST_VIDEO_CAPTION_TYPE_CEA608_RAW,
                                          text.data(), text.size());
        gst_buffer_add_video_time_code_meta_full(buffer.get(), 25, 1, nullptr,
                                                 GST_VIDEO_TIME_CODE_FLAGS_INTERLACED, 1, 0, 0,
                                                 input.first_field / 2, 1);
        gst_buffer_add_video_region_of_interest_meta(buffer.get(), "face", 8, 8, 16, 16);
        rig.push(input.picture.caps(), std::move(buffer));
    }
    const Outputs outputs(rig);
    CHECK_EQUAL(outputs.buffers.size(), 6U);
    for (guint index = 0; index < 6; ++index) {
        GstBuffer* buffer = outputs.buffers[index].get();
        CHECK_EQUAL(gst_buffer_get_n_meta(buffer, GST_VIDEO_CAPTION_META_API_TYPE), 1 - index % 2);
        CHECK(index % 2 == 1 || gst_buffer_get_video_caption_meta(buffer)->data[0] == index);
        CHECK_EQUAL(gst_buffer_get_video_time_code_meta(buffer)->tc.frames, index);
        CHECK_EQUAL(gst_buffer_get_video_time_code_meta(buffer)->tc.config.fps_n, 50U);
        CHECK(gst_buffer_get_video_region_of_interest_meta(buffer));
    }
}

TEST(a_reversed_stream_has_its_fields_reversed)
{
    const auto truth = pan(grey, 6);
    const auto inputs = in_turn(woven(truth));
    Rig rig("ocldeinterlace");
    rig.set_caps(inputs[0].picture.caps());
    GstSegment segment;
    gst_segment_init(&segment, GST_FORMAT_TIME);
    segment.rate = -1;
    segment.stop = 6 * field_time;
    gst_pad_push_event(rig.source_pad(), gst_event_new_segment(&segment));
    for (const int index : {2, 1, 0})
        rig.push(inputs[index].picture.caps(), buffer_of(inputs[index]));
    const Outputs outputs(rig);
    check_same(outputs.frames, run("ocldeinterlace", woven({truth.rbegin(), truth.rend()}, 1)));
    for (int index = 0; index < 6; ++index)
        CHECK_EQUAL(GST_BUFFER_PTS(outputs.buffers[index].get()), (5 - index) * field_time);
}

TEST(a_rate_that_downstream_asks_for_reaches_upstream)
{
    const auto rate_before = [](const std::string& mode) {
        Rig rig(join("videotestsrc num-buffers=2 ! video/x-raw,format=GRAY8,width=128,height=64,",
                     "interlace-mode=", mode, " ! ocldeinterlace name=tested",
                     " ! video/x-raw,framerate=48/1"));
        CHECK_EQUAL(rig.pull().info().fps_n, 48);
        const Owned<GstPad> pad(gst_element_get_static_pad(rig.element("tested"), "sink"));
        GstVideoInfo info;
        CHECK(gst_video_info_from_caps(&info,
                                       Owned<GstCaps>(gst_pad_get_current_caps(pad.get())).get()));
        return info.fps_n;
    };
    CHECK_EQUAL(rate_before("interleaved"), 24);
    CHECK_EQUAL(rate_before("progressive"), 48);
}
