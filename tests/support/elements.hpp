// The plugin's elements, for tests that run over them all.
#pragma once

#include "support/description.hpp"
#include "support/rig.hpp"

namespace test {

std::vector<std::string> elements();

/// Those that a test file describes with ELEMENT.
std::vector<std::string> described_elements();

/// An element that has none gets the defaults.
Description description_of(const std::string& element);

std::string standing_for(Shape shape);

/// Every element, for a test of the bases. Only those that stand for their shapes are quick.
Parameters one_of_each_shape();

/// The same without those that deinterlace.
Parameters keeping_the_interlacing();

std::vector<GParamSpec*> properties_of(gpointer object);

/// No properties, then each other value of each of the element's enums, such as "mode=x".
std::vector<std::string> modes_of(const std::string& element);

/// The element's recipe, with `properties` in place of the recipe's own. The element has the given
/// name, and the names of any others start with that.
std::string line_of(const std::string& element, const std::string& properties = "",
                    const std::string& name = "tested");

/// The element's real numbers that can change while it plays.
std::vector<GParamSpecDouble*> knobs_of(GstElement* element);

/// One list for a quick run, and one for `--full`.
std::vector<std::string> formats_to_try(std::vector<std::string> quick,
                                        std::vector<std::string> full = all_formats());

/// A few frames with some motion.
std::vector<Image> clip(const std::string& format = "NV12", int width = 70, int height = 46,
                        const std::string& more = "");

/// The same, tagged as BT.709 if the format is YUV.
std::vector<Image> bt709_clip(const std::string& format);

void push_all(Rig& rig, const std::vector<Image>& frames);
void check_same(const std::vector<Image>& frames, const std::vector<Image>& expected,
                int tolerance = 0);
/// In 8-bit codes.
double mean_luma_difference(const Image& one, const Image& other);

} // namespace test
