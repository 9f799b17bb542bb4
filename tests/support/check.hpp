// Tests on gst-check that register themselves. Each file is a suite, named after it.
#pragma once

#include <algorithm>
#include <cmath>
#include <functional>
#include <sstream>
#include <string>
#include <vector>

namespace test {

using Body = std::function<void(const std::string& parameter)>;

/// The parameters of a test. A plain list is quick; the slow ones are left to `tools/test --slow`.
struct Parameters {
    Parameters(std::vector<std::string> list) : all(list), quick(std::move(list)) {}
    Parameters(std::initializer_list<std::string> list) : all(list), quick(list) {}

    std::vector<std::string> all;
    std::vector<std::string> quick;
};

Parameters slow(std::vector<std::string> all);
Parameters slow_except(std::vector<std::string> quick, std::vector<std::string> all);

/// One test for each of `parameters`, which is called once GStreamer is up.
bool add(const char* file, const char* name, std::function<Parameters()> parameters, Body body);

/// Whether there is a test of this name, as in "file/test".
bool has_test(const std::string& name);

/// Whether to try every combination (`tools/test --full`), or only as many as fit in CI's time:
/// each new pair of formats, or set of defines, costs PoCL a second or two to compile.
bool is_full_run();

/// Ends a test that cannot run, which is then reported as skipped. In a list of parameters it skips
/// the test for all of them.
[[noreturn]] void skip(const std::string& reason);

/// `parameters`, for a test that runs only with `tools/test --full`.
std::vector<std::string> in_full_run(std::vector<std::string> parameters = {""});

/// Skips the test where GStreamer has only its base and good plugins, and no Python bindings.
void need_whole_gstreamer();

/// Skips the test unless the system's own PoCL is among the drivers.
void need_system_pocl();

/// A file under ../shared/data, or "" where that is not there.
std::string data_file(const std::string& name);

/// The names of the files in one of its folders: a list for TEST_EACH. It skips without them.
std::vector<std::string> data_files(const std::string& folder);

/// A path under the build folder.
std::string built_file(const std::string& name);

/// A path in a folder of this test's own.
std::string temporary_file(const std::string& name);

template <class... Parts> std::string join(const Parts&... parts)
{
    std::ostringstream text;
    (text << ... << parts);
    return text.str();
}

} // namespace test

#define TEST_EACH(name, parameter, ...)                                                            \
    static void name(const std::string&);                                                          \
    static const bool name##_is_added = test::add(                                                 \
        __FILE__, #name, []() -> test::Parameters { return __VA_ARGS__; }, name);                  \
    static void name([[maybe_unused]] const std::string& parameter)

#define TEST(name) TEST_EACH(name, unused, {""})
#define SLOW_TEST(name) TEST_EACH(name, unused, test::slow({""}))

/// The further arguments, if any, are written out on failure.
#define CHECK(condition, ...)                                                                      \
    ((condition) ? void()                                                                          \
                 : test::stop(__FILE__, __LINE__,                                                  \
                              test::join(#condition __VA_OPT__(, ": ", ) __VA_ARGS__)))

#define CHECK_EQUAL(actual, expected) CHECK((actual) == (expected), "it is ", actual)
#define CHECK_NEAR(actual, expected, tolerance)                                                    \
    CHECK(std::abs((actual) - (expected)) <= (tolerance), actual, " against ", expected)

namespace test {
[[noreturn]] void stop(const char* file, int line, const std::string& message);
}
