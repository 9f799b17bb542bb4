// What the tests in tests/contract need to know about an element. The element's own test file says
// it with ELEMENT, so that a new element changes nothing outside its family's folder.
#pragma once

#include "support/check.hpp"
#include "support/image.hpp"

namespace test {

/// The path that an element takes through the bases.
enum class Shape {
    filter,    // It draws one output from each input.
    converter, // It may change the size, the format or the memory.
    analyser,  // It reads results back from the device, and attaches them to the frame.
    delayer,   // It holds frames back.
    retimer,   // It changes the number of frames.
    mixer,     // It has several inputs.
};

/// How to make a property's effect show, where changing it on clip() is not enough.
struct PropertyHint {
    /// The names, with spaces between them. A pad's property is named as in "sink_0::xpos".
    std::string properties = {};

    /// Settings that it needs. They may go on with what stands downstream, such as "! CAPS".
    std::string with = {};

    /// Values to try in place of the automatic ones. Each must give a result of its own.
    std::vector<std::string> values = {};

    /// The input, in place of clip().
    std::function<std::vector<Image>()> frames = {};

    /// For an effect that one stream's frames and messages cannot show: the test that checks it.
    std::string tested_by = {};
};

struct Description {
    Shape shape = Shape::filter;

    /// One element of each shape has this, and the quick run tests the bases through it.
    bool stands_for_shape = false;

    /// A piece of a pipeline, with one input and one output, in which the element does some work.
    /// It ends with '@', which stands for the element, and that element's settings. The element is
    /// named "tested", and the names of any others must start with that.
    std::string recipe = "@";

    /// Settings with which it adds no colours of its own to the picture.
    std::string colourless = {};

    /// How far its mean luma may differ between formats at any setting, in 8-bit levels.
    double format_tolerance = 2.5;

    bool passes_input_on = false;       // Its output is its input's buffer.
    bool has_no_work_alone = false;     // It gives the device no work on frames in system memory.
    bool drops_regions = false;         // Regions of interest do not come through it.
    bool drops_orientation = false;     // The orientation tag does not come through it.
    bool deinterlaces = false;          // Its output is progressive, and it takes separate fields.
    bool keeps_late_frames = false;     // It ignores QoS.
    bool guides_later_elements = false; // It attaches a meta that changes their pixels.

    std::vector<PropertyHint> hints = {};
};

bool describe(const std::string& element, Description description);

} // namespace test

/// For example ELEMENT(oclscharr, .shape = Shape::filter, .recipe = "@ gain=2");
#define ELEMENT(name, ...)                                                                         \
    static const bool name##_is_described = test::describe(#name, {__VA_ARGS__})
