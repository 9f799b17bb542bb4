// Seeded random tests. A test's parameter is its seed, so a failure can be run again.
#include "support/elements.hpp"
#include "support/rig.hpp"

#include <filesystem>
#include <fstream>
#include <random>
#include <span>

using namespace test;

namespace {

std::vector<std::string> seeds(int quick, int full)
{
    std::vector<std::string> list(is_full_run() ? full : quick);
    std::ranges::generate(list, [seed = 0]() mutable { return std::to_string(++seed); });
    return list;
}

class Dice {
public:
    explicit Dice(const std::string& seed) : random_(g_str_hash(seed.c_str())) {}

    int between(int least, int most) { return std::uniform_int_distribution(least, most)(random_); }
    double between(double least, double most)
    {
        return std::uniform_real_distribution(least, most)(random_);
    }
    std::string one_of(const std::vector<std::string>& list)
    {
        return list[between(0, int(list.size()) - 1)];
    }

    Layout layout()
    {
        return {between(0, 1) * between(0, 70),
                between(0, 1) * between(0, 99),
                between(0, 1) == 1,
                between(0, 5) == 0,
                2 * between(0, 3),
                2 * between(0, 3)};
    }

private:
    std::mt19937 random_;
};

/// Moves one of the element's own numbers to a random value, often an end of its range.
void turn_a_knob(GstElement* element, Dice& dice)
{
    const std::vector<GParamSpecDouble*> knobs = knobs_of(element);
    if (knobs.empty())
        return;
    const GParamSpecDouble& knob = *knobs[dice.between(0, int(knobs.size()) - 1)];
    const double share = std::clamp(dice.between(-0.2, 1.2), 0.0, 1.0);
    g_object_set(element, knob.parent_instance.name,
                 std::lerp(knob.minimum, knob.maximum, share * share), nullptr);
}

const bool soaks = g_getenv("GST_OCL_TEST_SOAK") != nullptr;

struct Footprint {
    long kibibytes;
    long threads;
};

Footprint footprint()
{
    long pages = 0;
    std::ifstream("/proc/self/statm") >> pages >> pages;
    return {pages * 4, std::distance(std::filesystem::directory_iterator("/proc/self/task"), {})};
}

void check_flat(const Footprint& before)
{
    const Footprint after = footprint();
    CHECK(after.kibibytes - before.kibibytes < 6000, "memory grew by ",
          after.kibibytes - before.kibibytes, " KiB");
    CHECK(after.threads <= before.threads + 2, after.threads, " threads, from ", before.threads);
}

} // namespace

TEST_EACH(a_chain_equals_its_links_run_one_by_one, seed, seeds(4, 200))
{
    Dice dice(seed);
    const std::string format = is_full_run() ? dice.one_of(all_formats()) : "NV12";
    const std::string shape = caps(format, dice.between(1, 150), dice.between(1, 90));
    const std::vector<Image> frames{Image::scene(shape), Image::scene(shape, 1),
                                    Image::noise(shape)};

    std::string chain = "identity";
    std::vector<Image> expected = frames;
    for (int link = dice.between(2, 4); link > 0; --link) {
        const std::string element = dice.one_of(elements());
        const std::string line = line_of(element, "", join("link", link));
        expected = run(line, expected);
        // GStreamer cannot link a tee straight to a mixer's request pad.
        chain += dice.one_of({" ! ", " ! queue ! ", " ! tee ! identity ! "}) + line;
        if (description_of(element).guides_later_elements)
            break; // Later links would use its meta, which they lack when run alone.
    }
    const std::vector<Image> results = run(chain, frames, dice.layout());
    CHECK(!results.empty() && results.size() == expected.size(), results.size(), " in ", chain);
    for (std::size_t index = 0; index < results.size(); ++index)
        CHECK(difference(results[index], expected[index]) <= 1, "frame ", index, " of ", shape,
              " in ", chain);
}

TEST_EACH(sobel_follows_its_formula_at_any_size_layout_and_gain, seed, seeds(1, 50))
{
    Dice dice(seed);
    for (int round = 0; round < 60; ++round) {
        const std::string format = dice.one_of(formats_to_try({"GRAY8", "NV12", "RGBA"}));
        const Image in =
            Image::noise(caps(format, dice.between(1, 100), dice.between(1, 12)), round);
        const double gain = dice.between(0, 30) / 8.0;
        const Image out = run(join("oclsobel gain=", gain), in, dice.layout());
        const Image expected = Image::paint(in.caps(), [&](int x, int y) {
            const auto at = [&](int dx, int dy) { return in.luma(x + dx, y + dy); };
            const double gx =
                at(1, -1) + 2 * at(1, 0) + at(1, 1) - at(-1, -1) - 2 * at(-1, 0) - at(-1, 1);
            const double gy =
                at(-1, 1) + 2 * at(0, 1) + at(1, 1) - at(-1, -1) - 2 * at(0, -1) - at(1, -1);
            const double level = std::min(1.0, gain * std::hypot(gx, gy) / 4);
            return Colour{level, level, level, 1};
        });
        CHECK(difference(out, expected) <= 1, in.caps(), " at gain ", gain);
    }
}

TEST_EACH(seeks_states_caps_and_properties_at_random_do_no_harm, element, one_of_each_shape())
{
    Dice dice(element);
    Rig rig("videotestsrc ! capsfilter name=shape caps-change-mode=delayed caps=" +
            caps("NV12", 70, 46) + " ! queue ! " + line_of(element) +
            " ! appsink name=out0 max-buffers=2 drop=true");
    GstElement* pipeline = rig.pipeline();
    rig.pull();
    for (int step = 0; step < (is_full_run() ? 1000 : 60); ++step) {
        const int action = dice.between(0, 5);
        if (action == 0) {
            gst_element_seek_simple(pipeline, GST_FORMAT_TIME, GST_SEEK_FLAG_FLUSH,
                                    dice.between(0, 9) * GST_SECOND);
        } else if (action == 1) {
            gst_element_set_state(pipeline,
                                  GstState(dice.between(GST_STATE_READY, GST_STATE_PAUSED)));
            g_usleep(dice.between(0, 2000));
            gst_element_set_state(pipeline, GST_STATE_PLAYING);
        } else if (action == 2) {
            const std::string shape = caps("NV12", dice.between(1, 120), dice.between(1, 80));
            gst_util_set_object_arg(G_OBJECT(rig.element("shape")), "caps", shape.c_str());
        } else if (action == 3 && is_full_run()) {
            turn_a_knob(rig.element("tested"), dice);
        } else if (action == 4) {
            const Owned<GstPad> pad(gst_element_get_static_pad(rig.element("tested"), "src"));
            gst_pad_send_event(pad.get(), gst_event_new_reconfigure());
        }
        g_usleep(dice.between(0, 2000));
    }
    CHECK(rig.messages(GST_MESSAGE_ERROR).empty(), rig.messages(GST_MESSAGE_ERROR).front());
    gst_element_seek_simple(pipeline, GST_FORMAT_TIME, GST_SEEK_FLAG_FLUSH, 0);
    CHECK(rig.pull_sample());
}

TEST_EACH(pads_requested_and_released_at_random_do_no_harm, seed, seeds(2, 30))
{
    Dice dice(seed);
    Rig rig("videotestsrc pattern=white ! " + caps("NV12", 70, 46) +
            " ! oclblend name=mix mode=over ! " + caps("NV12", 70, 46) +
            " ! appsink name=out0 max-buffers=2 drop=true");
    GstElement* mixer = rig.element("mix");
    g_object_set(mixer, "ignore-inactive-pads", std::stoi(seed) % 2, nullptr);
    std::vector<std::pair<GstElement*, Owned<GstPad>>> guests;
    const auto dismiss = [&](int index) {
        const auto [source, pad] = std::move(guests[index]);
        guests.erase(guests.begin() + index);
        // Its thread may be waiting in the pad, and must not find it unlinked. The flush can fail
        // an event on its way there, which the departing source would report as an error.
        gst_element_set_bus(source, nullptr);
        gst_pad_send_event(pad.get(), gst_event_new_flush_start());
        gst_element_set_state(source, GST_STATE_NULL);
        gst_element_release_request_pad(mixer, pad.get());
        gst_bin_remove(GST_BIN(rig.pipeline()), source);
    };

    rig.pull();
    for (int step = 0; step < (is_full_run() ? 400 : 80); ++step) {
        const int action = dice.between(0, 3);
        if (action <= 1 && guests.size() < 20) {
            const std::string line = "videotestsrc ! capsfilter caps=" +
                                     caps("NV12", dice.between(1, 120), dice.between(1, 80));
            GstElement* source = gst_parse_bin_from_description(line.c_str(), TRUE, nullptr);
            GstPad* pad = gst_element_request_pad_simple(
                mixer, dice.between(0, 3) == 0 ? "mask_%u" : "sink_%u");
            gst_bin_add(GST_BIN(rig.pipeline()), source);
            gst_pad_link(GST_PAD(source->srcpads->data), pad);
            gst_element_sync_state_with_parent(source);
            guests.emplace_back(source, pad);
        } else if (action == 2 && !guests.empty()) {
            dismiss(dice.between(0, int(guests.size()) - 1));
        } else if (!guests.empty() &&
                   g_str_has_prefix(GST_PAD_NAME(guests[0].second.get()), "sink")) {
            g_object_set(guests[0].second.get(), "xpos", dice.between(-99, 99), "width",
                         dice.between(0, 200), "zorder", dice.between(0, 9), nullptr);
        }
        g_usleep(dice.between(0, 2000));
    }
    while (!guests.empty())
        dismiss(0);

    const Image white = Image::flat(caps("NV12", 70, 46), {1, 1, 1, 1});
    for (int frame = 0; difference(rig.pull(), white) != 0; ++frame)
        CHECK(frame < 100, "a released pad still shows");
    CHECK(rig.messages(GST_MESSAGE_ERROR).empty(), rig.messages(GST_MESSAGE_ERROR).front());
}

TEST_EACH(memory_and_threads_stay_flat, element,
          is_full_run() || soaks ? elements() : std::vector{standing_for(Shape::filter)})
{
    const Image frame = Image::scene(caps("NV12", 32, 16));
    const Owned<GstBuffer> buffer = frame.buffer();
    Rig rig(line_of(element) + " ! fakesink name=out0");
    const auto microseconds_a_frame = [&](int frames) {
        const gint64 start = g_get_monotonic_time();
        for (int index = 0; index < frames; ++index)
            CHECK_EQUAL(rig.push(frame.caps(), Owned<GstBuffer>(gst_buffer_copy(buffer.get()))),
                        GST_FLOW_OK);
        return double(g_get_monotonic_time() - start) / frames;
    };
    const auto restart = [&](int times) {
        for (int index = 0; index < times; ++index)
            CHECK(!run(line_of(element), std::vector(2, frame)).empty());
    };
    restart(10);
    const double early = microseconds_a_frame(5000);
    const Footprint before = footprint();
    microseconds_a_frame(soaks ? 1000000 : 20000);
    restart(soaks ? 1000 : 100);
    const double late = microseconds_a_frame(5000);
    check_flat(before);
    CHECK(!soaks || late < 2 * early, early, " us a frame at first, and ", late, " at the end");
}
