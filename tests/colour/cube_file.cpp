// The reader of .cube files. tests/core/fuzz.cpp fuzzes it.
#include "colour/cube_file.hpp"

#include "device/error.hpp"
#include "support/rig.hpp"

#include <fstream>

using namespace test;
using ocl::CubeFile;
using ocl::Rgb;

namespace {

CubeFile parse(const std::string& text)
{
    std::istringstream stream(text);
    return ocl::parse_cube_file(stream, "look.cube");
}

std::string refusal_of(const std::string& text)
{
    try {
        parse(text);
    } catch (const ocl::Error& error) {
        return error.what();
    }
    return "none";
}

std::string repeated(const std::string& text, int count)
{
    std::string all;
    for (int index = 0; index < count; ++index)
        all += text;
    return all;
}

std::string as_utf16(const std::string& ascii, bool is_big_endian)
{
    std::string bytes = is_big_endian ? "\xFE\xFF" : "\xFF\xFE";
    for (const char letter : ascii)
        bytes += is_big_endian ? std::string{0, letter} : std::string{letter, 0};
    return bytes;
}

} // namespace

TEST(a_file_is_read_however_an_editor_saved_it)
{
    const std::string plain = "LUT_1D_SIZE 2\n0 0.25 -0.5\n1 2 0.75\n";
    for (const std::string& text : std::vector<std::string>{
             plain, "\xEF\xBB\xBF" + plain, as_utf16(plain, false), as_utf16(plain, true),
             "LUT_1D_SIZE 2\r\n0 0.25 -0.5\r\n1 2 0.75\r\n\r\n",
             "LUT_1D_SIZE 2\r0 0.25 -0.5\r1 2 0.75",
             "\tLUT_1D_SIZE\t2 \n\n  0\t.25   -5e-1\t\n+1. 2E0 0.750000\n",
             "# \xC2\xA9 Z\xF6\nTITLE \"No. #1\"\n" + plain,
             "LUT_1D_SIZE 2 # Two\n1e-60 0.25 -0.5#a\n#\n1 2 0.75\n#"}) {
        const CubeFile file = parse(text);
        CHECK((file.curves.rows == std::vector<Rgb>{{0, 0.25, -0.5}, {1, 2, 0.75}}), text);
        CHECK(file.curves.size == 2 && file.cube.size == 0, text);
    }
}

TEST(each_domain_goes_to_its_table)
{
    const std::string cube_rows = repeated("1 1 1\n", 8);
    const CubeFile adobe =
        parse("DOMAIN_MIN 2 0 -1\nLUT_3D_SIZE 2\nDOMAIN_MAX 3 4 5\n" + cube_rows);
    CHECK((adobe.cube.domain_min == Rgb{2, 0, -1} && adobe.cube.domain_max == Rgb{3, 4, 5}));

    const CubeFile resolve = parse("LUT_3D_SIZE 2\nLUT_3D_INPUT_RANGE -1 2\nLUT_1D_SIZE 2\n"
                                   "LUT_1D_INPUT_RANGE 0.5 4\n0 0 0\n0 0 0\n" +
                                   cube_rows);
    CHECK(resolve.curves.domain_min[2] == 0.5 && resolve.curves.domain_max[0] == 4);
    CHECK(resolve.cube.domain_min[2] == -1 && resolve.cube.domain_max[0] == 2);
    CHECK(resolve.curves.rows == std::vector(2, Rgb{0, 0, 0}));
    CHECK(resolve.cube.rows == std::vector(8, Rgb{1, 1, 1}));
}

TEST(video_range_runs_from_level_64_to_940)
{
    const std::string table = "LUT_1D_SIZE 2\n0 0 0\n1 1 1\n";
    const CubeFile in = parse("LUT_IN_VIDEO_RANGE\n" + table);
    CHECK_NEAR(in.curves.domain_min[0], -64.0 / 876, 1e-6);
    CHECK_NEAR(in.curves.domain_max[0], 959.0 / 876, 1e-6);
    CHECK_EQUAL(in.curves.rows[1][0], 1);
    CHECK_NEAR(parse("LUT_OUT_VIDEO_RANGE\n" + table).curves.rows[1][0], 959.0 / 876, 1e-6);
}

TEST(a_fault_is_refused_with_its_line)
{
    const std::string size = "LUT_1D_SIZE 2\n";
    for (const auto& [text, reason] : std::vector<std::pair<std::string, std::string>>{
             {"", "line 1: LUT_1D_SIZE or LUT_3D_SIZE must come"},
             {"# a\r\n\r\n0 0 0\r\n", "line 3: LUT_1D_SIZE or LUT_3D_SIZE must come"},
             {"\x89PNG\r\n", "line 1: \"?PNG\" is not"},
             {"TITLE \"a\"\nLUT_3D_SIZE 130\n",
              "line 2: LUT_3D_SIZE must be a whole number from 2 to 129"},
             {"LUT_3D_SIZE 99999999999\n", "line 1: LUT_3D_SIZE must be"},
             {"LUT_3D_SIZE 1\n", "line 1: LUT_3D_SIZE must be"},
             {"LUT_3D_SIZE 2.5\n", "line 1: LUT_3D_SIZE must be"},
             {"LUT_1D_SIZE 65537\n", "line 1: LUT_1D_SIZE must be"},
             {size + size, "line 2: LUT_1D_SIZE is given twice"},
             {size + "LUT_2D_SIZE 2\n", "line 2: \"LUT_2D_SIZE\" is not a keyword"},
             {size + "DOMAIN_MIN 0 1 0\nDOMAIN_MAX 1 1 1\n\n", "line 3: The domain's maximum"},
             {size + "DOMAIN_MAX 1 0 1\n0 0 0\n", "line 3: The domain's maximum"},
             {size + "LUT_1D_INPUT_RANGE 1 0\n", "line 2: The domain's maximum"},
             {size + "0 0\n", "line 2: The line needs 3 numbers, but has 2"},
             {size + "0 0 0 0\n", "line 2: The line needs 3 numbers, but has 4"},
             {size + "0 0,5 0\n", "line 2: \"0,5\" is not a number"},
             {size + "0 0 0\nnan 0 0\n", "line 3: \"nan\" is not a number"},
             {size + "0 0 1e39\n", "line 2: \"1e39\" is not a number"},
             {size + "0 0 0\n", "line 2: The file ends after 1 of its 2 rows"},
             {size + repeated("0 0 0\n", 9), "line 4: The file has more than the 2 rows"},
             {size + std::string(100000, '0'), "line 2: The line is too long"},
             {std::string(2000000, '\n'), "line 1048577: The file has over a megabyte"}})
        CHECK(contains(refusal_of(text), "\"look.cube\", " + reason), refusal_of(text));
}

TEST_EACH(published_files_are_whole, name, data_files("luts"))
{
    std::ifstream text(data_file("luts/" + name));
    const CubeFile file = ocl::parse_cube_file(text, name);
    CHECK_EQUAL(file.curves.size > 0, !contains(name, "colour-correct"));
    CHECK_EQUAL(file.cube.rows.size(), contains(name, "demo") ? 0U : 64U);
}
