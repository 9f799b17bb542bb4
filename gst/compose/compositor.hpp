// Mixes any number of frames into one, each at its own place and scale. One launch takes sixteen
// layers, and positions, sizes, weights and operations are data: only formats choose the program.
// For one thread at a time.
#pragma once

#include "compose/layer.hpp"
#include "compose/layer_formats.hpp"
#include "shared/cached_table.hpp"

namespace ocl {

enum class Background { checker, black, white, transparent };

struct MixStyle {
    Background background = Background::black;
    bool weighs_background = false; // Else it shows only where all the weights are 0.
    bool in_linear_light = false;
};

class Compositor {
public:
    /// The layers come lowest first, in formats that `formats` has prepared.
    void draw(Recorder& run, const LayerFormats& formats, std::span<const Layer> layers,
              const MixStyle& style, const Frame& out);

private:
    struct Job;

    void draw_field(Job& job, std::span<const Layer> layers);
    void draw_region(Job& job, std::span<const Layer> layers, const Rectangle& region);
    void launch(Job& job, std::span<const Layer* const> layers, const Rectangle& region);

    std::vector<CachedTable> tables_; // One for each launch of the last frame.
    StorageRef mask_row_;
    std::vector<int> program_; // What chose the last one, and the state of its general kernel:
    std::size_t filled_slots_ = 0;
    bool has_launched_ = false;
};

} // namespace ocl
