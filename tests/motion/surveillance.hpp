// Scenes as a fixed camera sees them, and what oclmotion reports of them.
#pragma once

#include "support/motion.hpp"

namespace test::surveillance {

constexpr int width = 384;
constexpr int height = 216;

struct Box {
    double x, y, width, height;

    /// The share of it that `other` covers.
    double share_in(const Box& other) const;
};

/// A grey picture, from 0 to 1.
class Canvas {
public:
    /// The usual background, which is dim enough for rain and snow to show.
    Canvas();
    explicit Canvas(const std::function<double(double x, double y)>& level);

    /// `level` gets the position within the box. Edges between pixels are blended.
    Canvas& paint(const Box& box, const std::function<double(double x, double y)>& level);
    Canvas& fill(const Box& box, double level);

    /// A thing with a texture of its own, darker and brighter than the background.
    Canvas& add_mover(const Box& box);

    /// White seven-segment digits with a black outline.
    Canvas& write(const std::string& digits, double x, double y, double size);

    /// With two levels of noise, which `seed` chooses.
    Owned<GstBuffer> buffer(int seed) const;

private:
    std::vector<double> levels_;
};

struct Clip {
    int frames;
    std::function<Canvas(int index)> frame;
    std::string rate = "10/1";
};

struct Region {
    int id;
    Box box;
    std::string zone;
};

std::vector<Region> regions_on(GstBuffer* buffer);

struct Report {
    std::vector<std::vector<Region>> regions; // Of each frame that came out.
    std::vector<int> frames;                  // Their numbers in the clip.
    std::string events;                       // Such as "start 3 door, end 25 door".

    /// The frame of the first event's start, or -1.
    int first_start() const;
};

/// `before_frame` may change the properties of the element named "tested".
Report watch(const Clip& clip, const std::string& properties = "",
             const std::function<void(Rig&, int index)>& before_frame = {});

} // namespace test::surveillance
