// Where each output pixel lies in the input, for oclwarp's `camera`, `distortion`, `lens` and
// `corners`. The models and their coefficients are OpenCV's.
#pragma once

#include "element/placement.hpp"
#include "video/recorder.hpp"

#include <optional>

namespace ocl {

enum class LensModel { pinhole, fisheye };

/// The properties, as the user wrote them.
struct LensSettings {
    std::string camera;
    std::string distortion;
    LensModel model = LensModel::pinhole;
    std::string corners;

    bool operator==(const LensSettings&) const = default;
};

/// The argument of kernels/geometry/lens.cl, which explains it.
struct LensMap {
    std::array<float, 9> to_ray;
    std::array<float, 8> distortion;
    std::array<float, 4> camera;
    std::array<float, 2> chroma_site;
};

class Lens {
public:
    /// Throws an Error that names the faulty property.
    explicit Lens(const LensSettings& settings);

    /// Those that the kernel needs, besides the sampler's.
    std::vector<Define> defines() const;

    /// Whether the output may show what lies outside the video.
    bool may_leave(const GstVideoInfo& video) const;

    /// The width and height that an output needs so as to skip none of the video's pixels, apart
    /// from those that the distortion squeezes together.
    std::array<double, 2> finest_size(const GstVideoInfo& video) const;

    /// `in` is a frame of the video or one of its fields, and `out` may have any size.
    LensMap map(const GstVideoInfo& video, const Frame& in, const Frame& out) const;

    /// Clockwise from the top left, in pixels from the top left edge of the corrected picture.
    using Corners = std::array<Point, 4>;

private:
    Corners corners_in(const GstVideoInfo& video) const;

    LensModel model_;
    std::vector<double> camera_; // Empty for the default.
    std::array<float, 8> distortion_{};
    std::optional<Corners> corners_;
};

} // namespace ocl
