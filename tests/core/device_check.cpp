// `gst-ocl-devices --check`, and the known values that are built into it.
#include "check/sample_run.hpp"
#include "support/elements.hpp"
#include "support/layers.hpp"

#include <filesystem>
#include <fstream>

using namespace test;

namespace {

constexpr const char* known_values = "tools/check/known_values.ini";
constexpr const char* remedy = "If the change is meant, run tools/test --record.";

Output check(const std::string& arguments)
{
    return shell(built_file("tools/gst-ocl-devices") + " --check " + arguments);
}

/// The element's line as the program runs it, away from this tree: with each file that it names
/// moved into `known`.
std::string portable_line(const std::string& element, GKeyFile* known)
{
    std::istringstream words(line_of(element));
    std::string line;
    for (std::string word; words >> word;) {
        const std::filesystem::path path = word.substr(word.find('=') + 1);
        if (contains(word, "/") && std::filesystem::is_regular_file(path)) {
            g_key_file_set_string(known, "files", path.filename().c_str(),
                                  join(std::ifstream(path).rdbuf()).c_str());
            word = word.substr(0, word.find('=')) + "=\"$FILES/" + path.filename().string() + '"';
        }
        line += (line.empty() ? "" : " ") + word;
    }
    return line;
}

} // namespace

TEST(recording_the_known_values)
{
    if (!g_getenv("GST_OCL_TEST_NEW_VALUES"))
        skip("it runs only with --record");
    g_autoptr(GKeyFile) known = g_key_file_new();
    g_key_file_set_comment(known, nullptr, nullptr,
                           " Written by `tools/test --record`. See sample_run.hpp for the values.",
                           nullptr);
    for (const std::string& element : elements()) {
        std::ostringstream values;
        for (const double value : ocl::check::run_sample(line_of(element)).values)
            values << std::round(value * 10) / 10 << ';';
        g_key_file_set_string(known, element.c_str(), "line",
                              portable_line(element, known).c_str());
        g_key_file_set_value(known, element.c_str(), "values", values.str().c_str());
    }
    CHECK(g_key_file_save_to_file(known, known_values, nullptr));
}

SLOW_TEST(every_element_gives_its_known_values)
{
    const Output output = check("");
    CHECK(output.succeeded && !contains(output.text, "no known values"), remedy, "\n", output.text);
    CHECK(contains(output.text, join(elements().size(), " of ", elements().size())), output.text);
}

TEST(the_report_gives_a_verdict_a_time_and_the_routes)
{
    imitate("mali");
    const Output output = check("--device gpu oclsobel");
    CHECK(output.succeeded &&
              g_regex_match_simple("oclsobel +pass +[0-9.]+ ms\n", output.text.c_str(), {}, {}) &&
              contains(output.text, "never transferred") &&
              contains(output.text, "copied once by the host"),
          output.text);
}

TEST(a_driver_that_skips_its_kernels_fails)
{
    imitate("idle");
    const Output output = check("oclsobel");
    CHECK(!output.succeeded && contains(output.text, "FAIL  Its picture is wrong") &&
              contains(output.text, "0 of 1"),
          output.text);
}

TEST(a_wrong_name_or_option_is_explained)
{
    for (const auto& [arguments, text] : {std::pair{"oclnothing", "no element \"oclnothing\""},
                                          {"--device nothing", "No OpenCL device matches"},
                                          {"--device", "Usage"}}) {
        const Output output = check(arguments);
        CHECK(!output.succeeded && contains(output.text, text), output.text);
    }
}
