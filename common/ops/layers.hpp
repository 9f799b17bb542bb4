// Mixes any number of frames into one, each at its own place and scale. One launch takes sixteen
// layers, and positions, sizes, weights and operations are data: only formats choose the program.
// For one thread at a time.
#pragma once

#include "ops/layer_formats.hpp"

namespace ocl {

struct Rectangle {
    int x = 0;
    int y = 0;
    int width = 0;
    int height = 0;

    bool is_empty() const { return width <= 0 || height <= 0; }
    std::int64_t area() const { return is_empty() ? 0 : std::int64_t{width} * height; }
    Rectangle within(const Rectangle& other) const;
    bool contains(const Rectangle& other) const { return other.within(*this) == other; }
    bool operator==(const Rectangle&) const = default;
};

/// What a layer of weight w and colour p does to the colour c and the weight W of those below it.
enum class Operation {
    average,  // c = (W c + w p) / (W + w), and W grows by w.
    over,     // Porter and Duff's.
    dissolve, // c = (1 - w) c + w p, whatever W is.
    source,   // It replaces them, alpha included.
    add,      // The colour of `over`, and the sum of the weights.
};

struct Layer {
    Frame picture;
    std::optional<Frame> mask; // Its luma, stretched over the whole picture.
    Rectangle crop;            // The part of the picture that is shown,
    Rectangle place;           // and where in the output.
    Operation operation = Operation::average;
    double alpha = 1;
    double fade = 1; // Like alpha, but it also holds back Operation::source.
    double feather = 0;

    /// Whether its weight is 1 all over, given the picture's format.
    bool is_solid(const GstVideoInfo& info) const
    {
        return !GST_VIDEO_INFO_HAS_ALPHA(&info) && !mask && alpha * fade == 1 && feather == 0;
    }
};

enum class Background { checker, black, white, transparent };

struct MixStyle {
    Background background = Background::black;
    bool weighs_background = false; // Else it shows only where all the weights are 0.
    bool in_linear_light = false;
};

class LayerMixer {
public:
    /// The layers come lowest first, in formats that `formats` has prepared.
    void draw(Recorder& run, const LayerFormats& formats, std::span<const Layer> layers,
              const MixStyle& style, const Frame& out);

private:
    struct Job;
    struct Table {
        std::vector<std::byte> bytes;
        Buffer buffer;
    };

    void draw_field(Job& job, std::span<const Layer> layers);
    void draw_region(Job& job, std::span<const Layer> layers, const Rectangle& region);
    void launch(Job& job, std::span<const Layer* const> layers, const Rectangle& region);
    const Buffer& table_of(Job& job, std::span<const std::byte> bytes);

    std::vector<Table> tables_; // One for each launch of the last frame.
    Buffer mask_row_;
    std::vector<int> program_; // What chose the last one, and the state of its general kernel:
    std::size_t filled_slots_ = 0;
    bool has_launched_ = false;
};

} // namespace ocl
