// ocldenoise on drawn scenes with added noise, against the scenes themselves.
#include "support/elements.hpp"
#include "support/motion.hpp"

#include <random>

using namespace test;

namespace {

constexpr int width = 128;
constexpr int height = 96;

using Scene = std::function<double(int x, int y, int frame)>;

double still(int x, int y, int /*frame*/) { return landscape(x, y); }
double panning(int x, int y, int frame) { return landscape(x - 2.3 * frame, y + 0.6 * frame); }
double wall(int /*x*/, int /*y*/, int /*frame*/) { return 0.5; }

/// Detail of 10 levels either way in every pixel, which within one frame looks just like noise.
double grass(int x, int y, int /*frame*/)
{
    return 0.5 + (double(std::minstd_rand((x + 7) * (y + 131) * 2654435761U)() % 21) - 10) / 255;
}

std::vector<Image> filmed(const Scene& scene, int count,
                          const std::string& frame_caps = caps("GRAY8", width, height))
{
    std::vector<Image> frames;
    for (int frame = 0; frame < count; ++frame)
        frames.push_back(
            grey_picture(frame_caps, [&](int x, int y) { return scene(x, y, frame); }));
    return frames;
}

/// Standard deviations are in 8-bit levels.
struct Noise {
    double luma = 8;
    double chroma = 0;
    int grain = 1;     // The side of the square of white noise that each sample sums.
    double bright = 1; // What luma's is multiplied by in the brighter half of the range.
};

std::vector<Image> with_noise(std::vector<Image> frames, const Noise& noise = {})
{
    std::mt19937 random(1);
    std::normal_distribution<double> normal;
    for (Image& frame : frames)
        for (int component = 0; component < std::min(frame.components(), 3); ++component) {
            const bool is_luma = component == 0 || GST_VIDEO_INFO_IS_RGB(&frame.info());
            const int stride = frame.width(component) + noise.grain;
            std::vector<double> white(std::size_t(stride) *
                                      (frame.height(component) + noise.grain));
            std::ranges::generate(white, [&] { return normal(random); });
            for (int y = 0; y < frame.height(component); ++y)
                for (int x = 0; x < frame.width(component); ++x) {
                    double sum = 0;
                    for (int index = 0; index < noise.grain * noise.grain; ++index)
                        sum += white[(y + index / noise.grain) * stride + x + index % noise.grain];
                    const double value = frame.value(component, x, y);
                    const double deviation =
                        is_luma ? noise.luma * (value > 0.5 ? noise.bright : 1) : noise.chroma;
                    frame.set_value(component, x, y, value + deviation / 255 * sum / noise.grain);
                }
        }
    return frames;
}

struct Area {
    int left = 0, top = 0, right = width, bottom = height;
    int component = 0;
};

/// In 8-bit levels.
struct Errors {
    double mean;
    double rms;
};

Errors errors_of(const Image& frame, const Image& truth, const Area& area = {})
{
    double sum = 0;
    double squares = 0;
    for (int y = area.top; y < area.bottom; ++y)
        for (int x = area.left; x < area.right; ++x) {
            const double error =
                255 * (frame.value(area.component, x, y) - truth.value(area.component, x, y));
            sum += error;
            squares += error * error;
        }
    const int count = (area.right - area.left) * (area.bottom - area.top);
    return {sum / count, std::sqrt(squares / count)};
}

std::string denoiser(const std::string& preset)
{
    return "ocldenoise name=denoiser preset=" + preset;
}

/// The errors that are left in the last frame.
Errors left_by(const std::string& line, const std::vector<Image>& clean, const Noise& noise = {},
               const Area& area = {})
{
    return errors_of(run(line, with_noise(clean, noise)).back(), clean.back(), area);
}

void check_at_most(double value, double limit) { CHECK(value <= limit, value, " against ", limit); }

std::vector<std::string> presets() { return {"best", "fast"}; }

} // namespace

ELEMENT(ocldenoise, .shape = Shape::filter,
        .hints = {{.properties = "preset strength",
                   .frames = [] { return with_noise(filmed(still, 3)); }}});

TEST_EACH(a_still_scene_loses_most_of_its_noise, preset, presets())
{
    const double limit = preset == "best" ? 0.27 : 0.33;
    for (const double level : {3.0, 20.0})
        check_at_most(left_by(denoiser(preset), filmed(still, 16), {level}).rms,
                      0.3 + limit * level);
}

TEST(the_average_follows_a_pan)
{
    const std::vector<Image> clean = filmed(panning, 12);
    check_at_most(left_by("ocldenoise", clean).rms,
                  0.7 * left_by("ocldenoise", {clean.back()}).rms);
}

TEST_EACH(the_noise_that_was_found_can_be_read, preset, presets())
{
    for (const Noise& noise : {Noise{4, 9}, Noise{12, 3, 2}}) {
        Rig rig(denoiser(preset));
        push_all(rig, with_noise(filmed(still, 4, caps("NV12", width, height)), noise));
        rig.finish();
        double luma = 0;
        double chroma = 0;
        g_object_get(rig.element("denoiser"), "luma-noise", &luma, "chroma-noise", &chroma,
                     nullptr);
        // NV12 has a limited range.
        CHECK_NEAR(luma, noise.luma * 219 / 255, 0.13 * noise.luma);
        CHECK_NEAR(chroma, noise.chroma * 224 / 255, 0.13 * noise.chroma);
    }
}

TEST_EACH(noise_that_depends_on_brightness_goes_everywhere, preset, presets())
{
    const auto clean =
        filmed([](int x, int y, int) { return grass(x, y, 0) + (x < 64 ? -0.3 : 0.3); }, 16);
    const Image out = run(denoiser(preset), with_noise(clean, {.luma = 3, .bright = 2.5})).back();
    check_at_most(errors_of(out, clean.back(), {.right = 56}).rms, 0.5 * 3);
    check_at_most(errors_of(out, clean.back(), {.left = 72}).rms, 0.45 * 7.5);
}

TEST(coarse_colour_noise_leaves_no_blotches)
{
    const Noise noise{.luma = 4, .chroma = 6, .grain = 3};
    const Area chroma{.right = width / 2, .bottom = height / 2, .component = 1};
    for (const auto& [count, limit] : {std::pair{1, 3.5}, {10, 1.0}})
        check_at_most(
            left_by("ocldenoise", filmed(wall, count, caps("NV12", width, height)), noise, chroma)
                .rms,
            limit);
}

TEST_EACH(grass_is_not_smeared, preset, presets())
{
    // Smoothing it away would leave an error of 6 levels.
    check_at_most(left_by(denoiser(preset), filmed(grass, 20)).rms, 3.5);
}

TEST_EACH(a_mover_leaves_no_trail, preset, presets())
{
    const auto clean = filmed(
        [](int x, int y, int frame) {
            return x / 8 - frame >= 0 && x / 8 - frame < 3 && y >= 32 && y < 64 ? 0.6 : 0.5;
        },
        12);
    const Errors behind = left_by(denoiser(preset), clean, {}, {64, 32, 86, 64});
    CHECK_NEAR(behind.mean, 0, 1);
}

TEST_EACH(a_cut_or_a_flash_leaves_no_ghost, preset, presets())
{
    const Scene cut = [](int x, int y, int frame) { return landscape(x, y, frame < 10 ? 0 : 1); };
    const Scene flash = [](int x, int y, int frame) {
        return landscape(x, y) + (frame == 9 ? 0.15 : 0);
    };
    for (const Scene& scene : {cut, flash}) {
        const std::vector<Image> clean = filmed(scene, 11);
        const Errors after = left_by(denoiser(preset), clean);
        check_at_most(after.rms, 1.2 * left_by(denoiser(preset), {clean.back()}).rms);
        CHECK_NEAR(after.mean, 0, 1);
    }
}

TEST_EACH(clean_video_stays_as_it_is, preset, presets())
{
    const std::vector<Image> clean = filmed(panning, 6);
    const std::vector<Image> out = run(denoiser(preset), clean);
    // This scene has no smooth part, so its first frame alone cannot show that it is clean.
    for (std::size_t index = 1; index < clean.size(); ++index)
        CHECK(psnr(out[index], clean[index]) >= 45, psnr(out[index], clean[index]), " dB in frame ",
              index);
}

TEST(a_cut_just_after_a_slight_rise_is_not_taken_for_noise)
{
    std::vector<Image> frames = filmed(still, 4);
    frames.back() = with_noise({frames.back()}, {1}).front();
    frames.push_back(filmed(grass, 1).front());
    const double score = psnr(run("ocldenoise", frames).back(), frames.back());
    CHECK(score >= 45, score);
}

TEST_EACH(graphics_come_out_exactly, preset, presets())
{
    const auto text = filmed(
        [](int x, int y, int frame) { return (x + frame) % 11 < 2 || y % 13 == 0 ? 0.1 : 0.9; }, 4);
    check_same(run(denoiser(preset), text), text, 0);
}

TEST_EACH(a_photo_is_denoised_and_stays_so_when_it_is_repeated, preset, presets())
{
    const std::vector<Image> clean = filmed(wall, 1);
    const std::vector<Image> out =
        run(denoiser(preset), std::vector(20, with_noise(clean).front()));
    for (const Image& frame : {out.front(), out.back()})
        check_at_most(errors_of(frame, clean.front()).rms, preset == "best" ? 2 : 4);
}

TEST(noise_that_is_clipped_at_black_does_not_lift_it)
{
    // The mean of this noise is 4.8 levels.
    const auto clean = filmed([](int x, int, int) { return x < 64 ? 0.0 : 0.3; }, 8);
    check_at_most(left_by("ocldenoise", clean, {12}, {.right = 56}).mean, 2.5);
}

TEST(strength_scales_what_is_removed)
{
    const std::vector<Image> noisy = with_noise(filmed(still, 3));
    check_same(run("ocldenoise strength=0", noisy), noisy, 0);
    const auto removed = [&](double strength) {
        return errors_of(run(join("ocldenoise strength=", strength), noisy).back(), noisy.back())
            .rms;
    };
    check_at_most(removed(0.3), 0.5 * removed(1));
    check_at_most(removed(1), removed(3));
}

TEST(a_flow_meta_is_followed)
{
    // No estimator finds a jump of a third of the frame in grass.
    const int jump = 40;
    const auto clean = filmed(
        [](int x, int y, int frame) { return 3 * grass(x - jump * frame + 200, y, 0) - 1; }, 3);
    Rig rig("ocldenoise");
    for (const Image& frame : with_noise(clean, {4})) {
        Owned<GstBuffer> buffer = frame.buffer();
        claim_shift(buffer.get(), width, height, jump);
        CHECK_EQUAL(rig.push(frame.caps(), std::move(buffer)), GST_FLOW_OK);
    }
    check_at_most(errors_of(rig.finish().back(), clean.back(), {.left = 2 * jump + 8}).rms,
                  0.7 * 4);
}

TEST(each_field_is_denoised_on_its_own)
{
    const auto clean =
        filmed([](int x, int y, int) { return landscape(x, std::floor(y / 2.0), y % 2); }, 12,
               caps("GRAY8", width, height, "interlace-mode=interleaved"));
    check_at_most(left_by("ocldenoise", clean).rms, 3);
}

TEST_EACH(every_format_is_denoised_and_keeps_its_alpha, format,
          slow(is_full_run() ? format_classes()
                             : std::vector<std::string>{"I420_10LE", "UYVY", "BGRA", "A420"}))
{
    const std::string frame_caps = caps(format, 99, 67);
    const Image clean = Image::paint(frame_caps, [](int x, int y) {
        return Colour{0.3 + x / 300.0, 0.6 - y / 300.0, 0.4, x % 5 / 4.0};
    });
    const std::vector<Image> noisy = with_noise(std::vector(6, clean), {8, 8});
    for (const std::string& preset : presets()) {
        const Image out = run(denoiser(preset), noisy).back();
        for (int component = 0; component < clean.components(); ++component) {
            const Area all{0, 0, clean.width(component), clean.height(component), component};
            check_at_most(errors_of(out, clean, all).rms, component == 3 ? 0 : 3);
        }
    }
}

SLOW_TEST(a_real_noisy_photo_gains_more_than_with_tuned_non_local_means)
{
    const auto photo = [](const std::string& name, const std::string& line) {
        const std::string path = data_file("photos/plant-" + name + ".jpg");
        if (path.empty())
            skip("there is no test data");
        return Rig(join("filesrc location=", path, " ! jpegdec ! ", line)).pull();
    };
    // FFmpeg's nlmeans reaches 35.29 dB, at s=3:p=3:r=15.
    const double score = psnr(photo("noisy", "ocldenoise"), photo("clean", "identity"));
    CHECK(score > 35.3, score);
}
