// The plugin's elements, for tests that run over them all.
#pragma once

#include <string>
#include <vector>

namespace test {

std::vector<std::string> elements();

/// A piece of a pipeline, with one input and one output, in which the element does some work. The
/// element has the given name, and the names of any others start with that.
std::string line_of(const std::string& element, const std::string& properties = "",
                    const std::string& name = "tested");

} // namespace test
