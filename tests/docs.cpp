// Every gst-launch-1.0 line in the docs runs, on generated files, with test sources in place of
// cameras and nothing in place of screens.
#include "support/rig.hpp"

#include <filesystem>
#include <fstream>
#include <map>

using namespace test;

namespace {

std::string contents(const std::filesystem::path& path)
{
    return join(std::ifstream(path).rdbuf());
}

std::string replaced(const std::string& text, const char* pattern, const char* replacement)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, {}, {}, nullptr);
    return Owned<char>(g_regex_replace(regex, text.c_str(), -1, 0, replacement, {}, nullptr)).get();
}

std::vector<std::string> lines_of(const std::string& page)
{
    std::istringstream text(replaced(contents(page), R"(\\\n\s*)", ""));
    std::vector<std::string> lines;
    for (std::string line; std::getline(text, line);)
        if (line = replaced(line, R"(^\s+)", ""); line.starts_with("gst-launch-1.0 "))
            lines.push_back(line);
    return lines;
}

std::vector<std::string> pages()
{
    std::vector<std::string> found{"README.md"};
    for (const auto& entry : std::filesystem::recursive_directory_iterator("docs"))
        if (entry.path().extension() == ".md" && !lines_of(entry.path()).empty())
            found.push_back(entry.path());
    std::ranges::sort(found);
    return found;
}

/// The pipeline that makes each input file that the docs name.
std::map<std::string, std::string> input_files()
{
    const auto source = [](const char* format, int frames, const char* more = "") {
        return join("videotestsrc horizontal-speed=2 num-buffers=", frames, " ! ",
                    caps(format, 320, 240, more), " ! ");
    };
    const std::string video = source("I420", 6) + "jpegenc ! qtmux";
    return {
        {"in.mp4", video},
        {"a.mp4", video},
        {"b.mp4", video},
        {"talk.mp4", "audiotestsrc num-buffers=9 ! mux. " + video + " name=mux"},
        {"hdr.mp4", source("I420_10LE", 3, "colorimetry=bt2100-pq") +
                        "x265enc speed-preset=ultrafast ! h265parse ! qtmux"},
        {"photo.png", source("RGB", 1) + "pngenc"},
        {"logo.png", source("RGBA", 1) + "pngenc"},
        {"mask.png", source("GRAY8", 1) + "pngenc"},
        {"depth.png", source("GRAY16_BE", 1) + "pngenc"},
        {"in.gray", "fakesrc num-buffers=1 sizetype=fixed sizemax=831744 filltype=random"},
    };
}

} // namespace

TEST_EACH(the_pipelines_run, page, pages())
{
    need_whole_gstreamer();
    const std::string folder = temporary_file("");
    std::filesystem::create_directory_symlink(std::filesystem::absolute("examples"),
                                              folder + "examples");
    for (const auto& [name, maker] : input_files())
        if (contains(contents(page), name))
            CHECK_EQUAL(launch(join(maker, " ! filesink location=", folder, name)), "");

    for (std::string line : lines_of(page)) {
        line = replaced(line, R"(rtspsrc[^!]*)", "videotestsrc num-buffers=4 ! jpegenc ");
        line = replaced(line, R"((v4l2src|ximagesrc)[^!]*)",
                        "videotestsrc is-live=true num-buffers=4 pattern=ball ");
        line = replaced(line, R"(autovideosink[^! ]*)", "fakesink");
        line = replaced(line, R"(imagefreeze(?! num-buffers))", "imagefreeze num-buffers=3");
        const Output output = shell(join("cd ", folder, " && ", line));
        CHECK(output.succeeded && !contains(output.text, "WARNING"), line, "\n",
              output.text.substr(std::max<std::size_t>(output.text.size(), 700) - 700));
    }
}

TEST_EACH(python_reads_the_flow, example, {"docs/examples/read_flow.py"})
{
    need_whole_gstreamer();
    const std::string video = temporary_file("in.mp4");
    CHECK_EQUAL(
        launch(join("videotestsrc pattern=circular horizontal-speed=3 num-buffers=3 ! ",
                    caps("I420", 320, 240), " ! jpegenc ! qtmux ! filesink location=", video)),
        "");
    const Output output = shell(join("/usr/bin/python3 ", example, " ", video));
    CHECK(output.succeeded && output.text.starts_with("0.0% of the picture moves"), output.text);
    CHECK(g_regex_match_simple(R"(\n(9\d|100)\.\d% of the picture moves)", output.text.c_str(), {},
                               {}),
          output.text);
}

TEST(the_guide_shows_the_example_as_it_is)
{
    const std::string guide = contents("docs/writing-an-element.md");
    for (const char* file : {"examples/bright/bright.cl", "examples/bright/bright.cpp"})
        CHECK(contains(guide, contents(file)), file);
}
