// How kernels/shared/view.cl reads a frame at any position and scale.
#pragma once

#include "shared/rectangle.hpp"
#include "video/format.hpp"
#include "video/recorder.hpp"

#include <cmath>

namespace ocl {

struct Footprints {
    float start, step, size;
    int taps;
};
OCL_MIRROR(Footprints, "shared/view", footprints, start, step, size, taps);

/// Where the output's first pixel begins in a frame, and the frame's pixels for each output pixel.
struct Mapping {
    double start;
    double step;

    /// For samples `spacing` pixels apart, each `site` pixels past the first pixel that it covers.
    /// One value serves `group` output pixels, and lies at the same site among them.
    Footprints axis(int spacing = 1, double site = 0, int group = 1) const
    {
        const double size = std::max(1.0, step * group / spacing);
        const double centre = start + step * (0.5 + (group > 1 ? site : 0));
        const double first = (centre - 0.5 - site) / spacing + 0.5 - size / 2;
        const auto is_whole = [](double value) { return value == std::floor(value); };
        const bool is_aligned = is_whole(first) && is_whole(step * group / spacing);
        return {float(first), float(step / spacing), float(size),
                int(std::ceil(size)) + (is_aligned ? 0 : 1)};
    }
};

struct View {
    /// `frame` was cropped at `phase` within its chroma samples, and goes to `place`.
    View(const Frame& frame, Mapping x, Mapping y, const Rectangle& place, const Rectangle& phase,
         bool pairs_chroma, const Traits& traits)
        : layout(frame), across(x.axis()), down(y.axis())
    {
        const int wide = 1 << frame.info.finfo->w_sub[1];
        const int tall = 1 << frame.info.finfo->h_sub[1];
        const ChromaSite site = chroma_site(frame);
        const auto chroma = [&](Mapping along, int spacing, double at, int cropped, int position) {
            const int group = pairs_chroma ? spacing : 1;
            along.start += cropped % spacing;
            Footprints axis = along.axis(spacing, at, group);
            // The output's groups start at even positions, which may be the layer's odd ones.
            if (position % group != 0)
                axis.taps = int(std::ceil(axis.size)) + 1;
            return axis;
        };
        chroma_across = chroma(x, wide, site.x, phase.x, place.x);
        chroma_down = chroma(y, tall, site.y, phase.y, place.y);
        is_direct = x.start == 0 && x.step == 1 && y.start == 0 && y.step == 1 &&
                    (place.x | phase.x) % wide == 0 && (place.y | phase.y) % tall == 0;
        layout.aligned =
            traits.is_cpu || (place.x % traits.lanes == 0 && is_aligned(frame, traits.lanes));
    }

    KernelLayout layout;
    Footprints across, down, chroma_across{}, chroma_down{};
    int is_direct = 0;
};
OCL_MIRROR(View, "shared/view", view, layout, across, down, chroma_across, chroma_down, is_direct);

} // namespace ocl
