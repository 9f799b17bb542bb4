#include "shared/resample.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>

namespace ocl {
namespace {

OCL_MIRROR(Resampler::Filter, "shared/resample/tiles", axis_filter, taps, firsts, weights);
OCL_MIRROR(Resampler::Plan, "shared/resample/tiles", resample_plan, across, down, columns, rows,
           start);

int tile_side(const Recorder& run)
{
    return std::min(run.traits().lanes, run.traits().register_lanes);
}

/// Rounds a count of samples up to whole tiles and strips.
int padded(int samples) { return GST_ROUND_UP_32(samples); }

double weight_at(Method method, double distance)
{
    const double x = std::abs(distance);
    const double angle = std::numbers::pi * x;
    if (x >= int(method)) // A method's number is its radius.
        return 0;
    if (method == Method::bilinear)
        return 1 - x;
    if (method == Method::bicubic) // Catmull-Rom.
        return x < 1 ? 1 + x * x * (1.5 * x - 2.5) : -0.5 * (x - 1) * (x - 2) * (x - 2);
    return x == 0 ? 1 : 3 * std::sin(angle) * std::sin(angle / 3) / (angle * angle);
}

struct Window {
    int first = 0;
    std::vector<double> weights;
};

Window window_of(const Resampler::Axis& axis, int sample)
{
    const auto& [from, to, border, flips, method, together] = axis;
    const double scale = double(from.pixels) / (to.pixels - 2 * border);
    const double place = (to.origin + sample * to.pitch - border) * scale;
    const double centre = ((flips ? from.pixels - place : place) - from.origin) / from.pitch;
    const auto inside = [&axis](double index) {
        return std::clamp(int(index), 0, axis.from.samples - 1);
    };
    if (method == Method::nearest)
        return {inside(std::floor(centre + 0.5 + 1e-9)), {1}};

    if (sample * to.pitch + 1 < border || sample * to.pitch > to.pixels - border)
        return {inside(centre), {0}};

    const double width = std::max(1.0, scale * to.pitch / from.pitch);
    const double radius = width * int(method);
    Window window;
    double sum = 0;
    for (int index = int(std::ceil(centre - radius)); index <= centre + radius; ++index) {
        const double weight = weight_at(method, (index - centre) / width);
        if (std::abs(weight) < 1e-9)
            continue;
        if (window.weights.empty())
            window.first = inside(index);
        window.weights.resize(inside(index) - window.first + 1);
        window.weights.back() += weight;
        sum += weight;
    }
    for (double& weight : window.weights)
        weight /= sum;
    return window;
}

Resampler::Filter append_filter(std::vector<float>& table, const Resampler::Axis& axis)
{
    const int count = padded(axis.to.samples);
    std::vector<Window> windows;
    std::vector<int> firsts(count / axis.together, axis.from.samples);
    for (int sample = 0; sample < count; ++sample) {
        windows.push_back(window_of(axis, std::min(sample, axis.to.samples - 1)));
        int& first = firsts[sample / axis.together];
        first = std::min(first, windows.back().first);
    }
    int taps = 1;
    for (int sample = 0; const Window& window : windows)
        taps = std::max(taps, window.first + int(window.weights.size()) -
                                  firsts[sample++ / axis.together]);

    const Resampler::Filter filter{taps, int(table.size()), int(table.size()) + count};
    table.resize(table.size() + windows.size() * (1 + taps));
    for (int sample = 0; sample < count; ++sample) {
        const Window& window = windows[sample];
        const int first = std::min(firsts[sample / axis.together], axis.from.samples - taps);
        table[filter.firsts + sample] = std::bit_cast<float>(first);
        for (int tap = window.first - first; const double weight : window.weights)
            table[filter.weights + (sample / 8 * taps + tap++) * 8 + sample % 8] = float(weight);
    }
    return filter;
}

/// A field's rows lie a quarter of their distance above or below where a frame's would.
Resampler::Axis::Side side_of(const Frame& frame, bool is_down, bool is_chroma)
{
    const int pixels = is_down ? frame.height : frame.width;
    const double origin = !is_down || frame.field == Field::both ? 0.5
                          : frame.field == Field::top            ? 0.25
                                                                 : 0.75;
    if (!is_chroma || (is_down ? frame.info.finfo->h_sub : frame.info.finfo->w_sub)[1] == 0)
        return {pixels, pixels, origin, 1};
    const ChromaSite site = chroma_site(frame);
    return {pixels, is_down ? frame.chroma_height : frame.plane_width(1),
            origin + (is_down ? site.y : site.x), 2};
}

/// Whether chroma can be filtered into a subsampled `out` separately from luma. It cannot where
/// alpha weights both.
bool keeps_chroma_apart(const GstVideoInfo& in, const GstVideoInfo& out)
{
    return GST_VIDEO_INFO_IS_YUV(&in) && out.finfo->w_sub[1] != 0 &&
           !GST_VIDEO_INFO_HAS_ALPHA(&in) && !GST_VIDEO_INFO_HAS_ALPHA(&out);
}

/// The frame itself, or a copy that has chroma wherever it has alpha.
Frame with_chroma_under_alpha(Recorder& run, const Frame& frame)
{
    if (!GST_VIDEO_INFO_HAS_ALPHA(&frame.info) || frame.info.finfo->w_sub[1] == 0)
        return frame;
    const GstVideoFormat format =
        frame.info.finfo->bits > 8 ? GST_VIDEO_FORMAT_AYUV64 : GST_VIDEO_FORMAT_AYUV;
    Frame copy = run.scratch(with_format(frame.info, format, frame.width, frame.height));
    copy.interlaced = frame.interlaced;
    copy.field = frame.field;
    run.copy(frame, copy);
    return copy;
}

/// Subsampled chroma is written straight from the input's, so it needs the same matrix.
bool can_write_directly(const Frame& in, const Frame& out)
{
    return out.info.finfo->w_sub[1] == 0 ||
           (keeps_chroma_apart(in.info, out.info) && !has_packed_chroma(*out.info.finfo) &&
            KernelLayout(in).red_weight == KernelLayout(out).red_weight);
}

/// Whether pixels only change places within their rows or columns. Chroma that stays on its grid
/// must also land on it, which it does when centred.
bool only_flips(const Frame& in, const Frame& out, const Resampler::Options& options)
{
    const GstVideoFormatInfo& format = *in.info.finfo;
    const ChromaSite site = chroma_site(in);
    const auto suits = [&](int axis, guint is_halved, int pixels, float place) {
        return !options.turn.flips[axis] || !is_halved ||
               (pixels % 2 == 0 && (place == 0.5F || !same_chroma_grid(in, out)));
    };
    return in.width == out.width && in.height == out.height && !options.turn.transposes &&
           options.border == std::array{0, 0} && suits(0, format.w_sub[1], in.width, site.x) &&
           suits(1, format.h_sub[1], in.height, site.y);
}

} // namespace

Turn Turn::of(GstVideoOrientationMethod direction)
{
    switch (direction) {
    case GST_VIDEO_ORIENTATION_90R:
        return {true, {true, false}};
    case GST_VIDEO_ORIENTATION_180:
        return {false, {true, true}};
    case GST_VIDEO_ORIENTATION_90L:
        return {true, {false, true}};
    case GST_VIDEO_ORIENTATION_HORIZ:
        return {false, {true, false}};
    case GST_VIDEO_ORIENTATION_VERT:
        return {false, {false, true}};
    case GST_VIDEO_ORIENTATION_UL_LR:
        return {true, {false, false}};
    case GST_VIDEO_ORIENTATION_UR_LL:
        return {true, {true, true}};
    default:
        return {};
    }
}

Frame frame_between(Recorder& run, const GstVideoInfo& in, const Frame& out)
{
    // YUV stays YUV, since RGB would clip what lies above white.
    const bool is_yuv = GST_VIDEO_INFO_IS_YUV(&in);
    const GstVideoFormat format = !is_yuv                             ? GST_VIDEO_FORMAT_RGBA64_LE
                                  : !keeps_chroma_apart(in, out.info) ? GST_VIDEO_FORMAT_AYUV64
                                  : out.info.finfo->h_sub[1] != 0     ? GST_VIDEO_FORMAT_I420_12LE
                                                                      : GST_VIDEO_FORMAT_I422_12LE;
    GstVideoInfo info;
    gst_video_info_set_format(&info, format, out.width, out.height);
    if (is_yuv)
        info.colorimetry = in.colorimetry;
    info.colorimetry.transfer = in.colorimetry.transfer;
    info.colorimetry.primaries = in.colorimetry.primaries;
    info.chroma_site = out.info.chroma_site;
    info.fps_n = in.fps_n;
    info.fps_d = in.fps_d;
    Frame frame = run.scratch(info);
    frame.field = out.field;
    return frame;
}

void Resampler::design(Recorder& run, const std::array<Axis, 4>& axes, Design& design)
{
    std::vector<float> table;
    Plan& plan = design.plan;
    for (int kind = 0; kind < 2; ++kind) {
        const Axis& across = axes[kind];
        const Axis& down = axes[2 + kind];
        plan.across[kind] = append_filter(table, across);
        plan.down[kind] = append_filter(table, down);
        plan.columns[kind] = padded(across.from.samples);
        plan.rows[kind] = GST_ROUND_UP_N(down.to.samples, tile_side(run));
    }
    design.table = run.table(table);
    design.axes = axes;
}

void Resampler::draw(Recorder& run, const Frame& in, const Frame& out, const Options& options)
{
    if (const auto [across, down] = options.turn.flips; only_flips(in, out, options))
        return run.draw({"shared/resample/flip", {{"ACROSS", across}, {"DOWN", down}}}, out, in);
    const Frame source = with_chroma_under_alpha(run, in);
    if (can_write_directly(in, out))
        return filter(run, source, out, options);
    const Frame between = frame_between(run, in.info, out);
    filter(run, source, between, options);
    run.copy(between, out);
}

void Resampler::filter(Recorder& run, Frame in, Frame out, const Options& options)
{
    // Neighbouring outputs share their input samples where a load costs more than the added
    // multiplications by zero.
    const bool is_cpu = run.traits().is_cpu;
    const int across_together = is_cpu ? 1 : 4;
    const int down_together = is_cpu ? 2 : 4;
    std::array<Axis, 4> axes{};
    for (int index = 0; index < 4; ++index) {
        const bool is_down = index >= 2;
        const bool is_chroma = index % 2 != 0;
        const bool ends_down = is_down != options.turn.transposes;
        axes[index] = {side_of(in, is_down, is_chroma),
                       side_of(out, ends_down, is_chroma),
                       options.border[ends_down],
                       options.turn.flips[ends_down],
                       options.method,
                       is_down ? down_together : across_together};
    }
    Design& current = designs_[out.field == Field::bottom];
    if (!current.table || current.axes != axes)
        design(run, axes, current);

    const int side = tile_side(run);
    const int workers = 2 * run.traits().compute_units;
    Plan plan = current.plan;
    int size = 0;
    for (guint component = 0; component < in.info.finfo->n_components; ++component) {
        const bool is_chroma =
            GST_VIDEO_INFO_IS_YUV(&in.info) && (component == 1 || component == 2);
        plan.start[component] = size;
        size += plan.columns[is_chroma] * (is_cpu ? workers * side : padded(plan.rows[is_chroma]));
    }
    const bool is_narrow = !is_cpu && in.info.finfo->bits == 8 && out.info.finfo->bits == 8 &&
                           !GST_VIDEO_INFO_HAS_ALPHA(&in.info);
    const StorageRef intermediate =
        run.scratch((is_narrow ? sizeof(std::uint16_t) : sizeof(float)) * size);

    in.chroma = out.chroma = Chroma::repeat; // The filters already allow for the siting.
    const auto launch = [&](bool down, bool across, Range range) {
        run.launch({.file = "shared/resample/resample",
                    .defines = {{"DOWN_GROUP", down ? down_together : 0},
                                {"ACROSS_GROUP", across ? across_together : 0},
                                {"NARROW", is_narrow},
                                {"TRANSPOSES", across && options.turn.transposes},
                                {"BORDERED", across && options.border != std::array{0, 0}}},
                    .most_lanes = side},
                   range, into(out), in, into(intermediate), plan, current.table, options.border);
    };
    if (is_cpu)
        return launch(true, true, {workers});

    const auto tiles = [side](int samples) { return (samples + side - 1) / side; };
    const int rows = tiles(plan.rows[0] + (out.info.finfo->w_sub[1] != 0 ? plan.rows[1] : 0));
    // Neighbouring work-items should store 32 bytes of one column between them.
    launch(true, false,
           is_narrow ? Range{tiles(in.width), rows, 8, 16, Oversized::keeps_items}
                     : Range{tiles(in.width), rows, 16, 8, Oversized::keeps_items});
    launch(false, true, {rows, tiles(axes[0].to.samples), 8, 16, Oversized::keeps_items});
}

} // namespace ocl
