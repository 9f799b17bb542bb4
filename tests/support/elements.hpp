// The plugin's elements, for tests that run over them all.
#pragma once

#include <string>
#include <vector>

namespace test {

std::vector<std::string> elements();

/// No properties, then each other value of each of the element's enums, such as "mode=x".
std::vector<std::string> modes_of(const std::string& element);

/// A piece of a pipeline, with one input and one output, in which the element does some work. The
/// element has the given name, and the names of any others start with that.
std::string line_of(const std::string& element, const std::string& properties = "",
                    const std::string& name = "tested");

} // namespace test
