// Scenes whose motion is known, and the flow that an element reports.
#pragma once

#include "support/rig.hpp"

#include "gst/ocl/gstoclflow.h"

namespace test {

using Vector = std::array<double, 2>;
using Motion = std::function<Vector(int x, int y)>;

/// Detail at every scale that never repeats, from about 0.2 to 0.8. Each seed is another picture.
double landscape(double x, double y, int seed = 0);

Image grey_picture(const std::string& caps, const std::function<double(int x, int y)>& level);

/// A frame's flow meta, read as an application would.
struct ReportedFlow : GstOclFlow {
    explicit ReportedFlow(GstBuffer* frame);

    Vector at(int x, int y) const;

    /// The mean distance from `truth`, over the pixels that `counts`.
    double error(const Motion& truth, const std::function<bool(int x, int y)>& counts = {}) const;
    double error(Vector truth) const;

    std::vector<float> pairs;
    std::vector<float> confidences;
};

std::vector<ReportedFlow> flows_of(const std::string& line, const std::vector<Image>& frames);

/// Gives a frame an application's flow meta, which says that everything moved right by `shift`.
void claim_shift(GstBuffer* frame, int width, int height, double shift);

/// Writes a Middlebury file in the test's folder, and gives its path.
std::string flo_file(int width, int height, const Motion& motion,
                     const std::string& name = "map.flo");

} // namespace test
