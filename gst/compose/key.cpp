// oclkey: makes a green or blue screen transparent.
#include "element/caps.hpp"
#include "element/effect.hpp"
#include "plugin.hpp"
#include "shared/narrow_groups.hpp"
#include "video/colour_space.hpp"

namespace ocl {
namespace {

enum class KeyView { result, matte };

struct KeySettings {
    guint color = 0;
    double tolerance = 0.03;
    double softness = 1;
    double spill = 1;
    KeyView view = KeyView::result;
};

struct KeyArguments {
    int columns, rows;
    float nodes_per_pixel;
    float tolerance, softness, spill;
};
OCL_MIRROR(KeyArguments, "compose/key", key_settings, columns, rows, nodes_per_pixel, tolerance,
           softness, spill);

// The host only allocates these.
struct ScreenColour {
    float luma, strength;
    std::array<float, 2> hue, spill_wedges;
};
OCL_MIRROR(ScreenColour, "compose/key_screen", screen_colour, luma, strength, hue, spill_wedges);

struct alignas(16) KeyCell {
    std::array<float, 4> screen, subject;
    float screen_trust, screen_part, subject_part;
};
OCL_MIRROR(KeyCell, "compose/key_plate", key_cell, screen, subject, screen_trust, screen_part,
           subject_part);

constexpr std::size_t node_bytes = 8 * sizeof(float); // PLATE_LUMA and the rest, in key_screen.cl.

/// In pixels. Smaller cells would take a blurred edge for a shadow, and larger ones a shadow for
/// the subject.
int cell_size_for(const Frame& frame)
{
    const int side = std::max(frame.width, frame.height);
    return std::max(std::clamp(side / 40, 8, 16), side / 80);
}

class Key : public Effect<KeySettings> {
    void prefer(GstVideoInfo& out) const override
    {
        if (!GST_VIDEO_INFO_IS_GRAY(&out))
            out.finfo = format_with_alpha(*out.finfo);
    }

    int passes() const override { return int(settings.view); }

    void reset() override { screen_ = nullptr; }

    void process(Recorder& run, const Frame& in, const Frame& out) override
    {
        const bool over_black = !GST_VIDEO_INFO_HAS_ALPHA(&out.info);
        if (out.info.finfo->w_sub[1] == 0 || same_chroma_grid(in, out))
            return key(run, in, out, over_black);
        // The kernel cannot move chroma to other places, so a copy does that.
        Frame full =
            run.scratch(with_format(out.info, GST_VIDEO_FORMAT_AYUV64, out.width, out.height));
        full.interlaced = false;
        key(run, in, full, over_black);
        run.copy(full, out);
    }

    void key(Recorder& run, Frame in, Frame out, bool over_black)
    {
        find_screen(run, in);

        const int cell_size = cell_size_for(in);
        const std::array grid{(in.width + cell_size - 1) / cell_size,
                              (in.height + cell_size - 1) / cell_size};
        const Range each_cell{grid[0], grid[1], 8, run.traits().is_cpu ? 1 : 4};
        const StorageRef cells = run.scratch(sizeof(KeyCell) * grid[0] * grid[1]);
        const StorageRef plate = run.scratch(node_bytes * grid[0] * grid[1]);
        // On a GPU, these are the kernel's SHARERS and LARGEST_GROUP.
        const Range measurers = run.traits().is_cpu
                                    ? each_cell
                                    : Range{8 * grid[0], grid[1], 128, 1, Oversized::keeps_items};
        run.launch({"compose/key_plate", {}, "key_measure"}, measurers, into(cells), grid,
                   cell_size, in, screen_);
        run.launch({"compose/key_plate"}, each_cell, into(plate), grid, cells, screen_);

        in.chroma = Chroma::smooth;
        out.chroma = Chroma::repeat;
        const Kernel kernel{"compose/key",
                            {{"SHOWS_MATTE", settings.view == KeyView::matte},
                             {"OVER_BLACK", over_black},
                             {"SAME_MATRIX", same_matrix(in, out)}}};
        draw_in_narrow_groups(run, kernel, out, in, plate, screen_,
                              KeyArguments{grid[0], grid[1], 1.0F / float(cell_size),
                                           float(settings.tolerance), float(settings.softness),
                                           float(settings.spill)});
    }

    void find_screen(Recorder& run, const Frame& in)
    {
        if (!screen_) {
            screen_ = run.scratch(sizeof(ScreenColour));
            screen_->discard_to_zeros();
        }
        GstVideoInfo graphics;
        gst_video_info_set_format(&graphics, GST_VIDEO_FORMAT_RGBA, 1, 1);
        const int group = run.traits().is_cpu ? 1 : 256;
        run.launch({"compose/key_find", {{"TRANSFER", transfer_of(in.info)}}},
                   {group, 1, group, 1, Oversized::keeps_groups}, into(screen_), in,
                   settings.color != 0, rgba_of(settings.color),
                   ColourSpaceChange(graphics, in.info));
    }

    StorageRef screen_; // Its colour, which follows the stream.
};

bool register_key(GstPlugin* plugin)
{
    using S = KeySettings;
    return register_filter<Key>(
        plugin,
        {.name = "oclkey",
         .title = "OpenCL chroma keyer",
         .description = "Makes a green or blue screen transparent, and removes its spill",
         .properties = {
             color(&S::color, "color",
                   "Roughly the screen's colour, as 0xAARRGGBB; 0 finds it in the picture"),
             number(&S::tolerance, "tolerance",
                    "How far a colour may be from the screen's and still be wholly transparent; "
                    "grey is at 1",
                    0, 1),
             number(&S::softness, "softness",
                    "How gradually alpha rises beyond the tolerance; 1 is opaque at the subject's "
                    "colour, and 0 gives a hard edge",
                    0, 2),
             number(&S::spill, "spill",
                    "Part of the screen's tint that is removed from the subject; 0 is off", 0, 1),
             choice(&S::view, "view", "What the output shows", "GstOclKeyView",
                    {{"result", "The subject, with alpha"},
                     {"matte", "Its alpha, as an opaque grey picture"}}),
         }});
}

const Registration registration(register_key);

} // namespace
} // namespace ocl
