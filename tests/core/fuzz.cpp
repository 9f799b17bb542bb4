// Our parsers on mutated input: each must give a sound result or an ocl::Error. `--address` also
// checks their memory accesses.
#include "colour/cube_file.hpp"
#include "shared/flow/flo_file.hpp"
#include "shared/parsing.hpp"
#include "support/rig.hpp"

#include <filesystem>
#include <fstream>
#include <random>

using namespace test;

namespace {

std::string mutated(std::string text, std::mt19937& random)
{
    static const std::vector<std::string> pieces{"%",
                                                 "%%",
                                                 "%n",
                                                 "%s",
                                                 "%099999999999d",
                                                 ";",
                                                 "|",
                                                 "=",
                                                 ",",
                                                 "-",
                                                 "1e99",
                                                 "nan",
                                                 std::string(1, '\0'),
                                                 "\xff\xff\xff\x7f",
                                                 "\xff\xff\xff\xff"};
    for (unsigned edits = 1 + random() % 4; edits > 0; --edits) {
        const std::size_t at = random() % (text.size() + 1);
        const std::array<std::string, 4> choices{"", std::string(1, char(random())),
                                                 pieces[random() % pieces.size()],
                                                 text.substr(at / 2, 9)};
        text.replace(at, random() % 5, choices[random() % choices.size()]);
    }
    return text;
}

void fuzz(const std::string& sample, const std::function<void(const std::string&)>& parse,
          int rounds = 5000)
{
    parse(sample);
    std::mt19937 random(g_str_hash(sample.c_str()));
    int refused = 0;
    for (int round = 0; round < rounds * (is_full_run() ? 100 : 1); ++round) {
        try {
            parse(mutated(sample, random));
        } catch (const ocl::Error&) {
            ++refused;
        }
    }
    CHECK(refused > 0);
}

} // namespace

TEST(a_matrix_is_whole_and_finite)
{
    fuzz("1 0 -1; 2 0 -2.5; 1 0 -1 | 1 2 1; 0 0 0; -1 -2 -1", [](const std::string& text) {
        for (const ocl::WeightMatrix& matrix : ocl::parse_matrices(text)) {
            CHECK(matrix.rows >= 1 && std::max(matrix.rows, matrix.columns) <= 9, text);
            CHECK_EQUAL(int(matrix.weights.size()), matrix.rows * matrix.columns);
            CHECK(std::ranges::all_of(matrix.weights,
                                      [](float weight) { return std::isfinite(weight); }),
                  text);
        }
    });
}

TEST(each_argument_has_a_name_and_a_value)
{
    fuzz("gain=1.5 tint=(1, 0.5, 0) steps=3", [](const std::string& text) {
        for (const auto& [name, words] : ocl::parse_arguments(text))
            CHECK(!name.empty() && !words.empty(), text);
    });
}

TEST(a_numbered_path_stays_short)
{
    fuzz("flow-%%-%05d.flo", [](const std::string& text) {
        CHECK(ocl::numbered_path(text, 7).size() < text.size() + 100, text);
    });
}

TEST(a_flo_file_holds_what_its_header_says)
{
    const std::string path = temporary_file("sample.flo");
    ocl::write_flo(path, 2, 2, std::vector<float>(8, 1.5F));
    fuzz(
        join(std::ifstream(path).rdbuf()),
        [&](const std::string& bytes) {
            std::ofstream(path) << bytes;
            const ocl::FloFile file = ocl::read_flo(path);
            CHECK(file.width > 0 && file.height > 0 &&
                  file.pairs.size() == 2UL * file.width * file.height);
        },
        1000);
}

TEST(a_cube_file_holds_what_its_header_says)
{
    const auto check = [](const ocl::CubeTable& table, int rows) {
        CHECK_EQUAL(int(table.rows.size()), rows);
        for (int channel = 0; channel < 3; ++channel) {
            CHECK(table.domain_min[channel] < table.domain_max[channel]);
            for (const ocl::Rgb& row : table.rows)
                CHECK(std::isfinite(row[channel]));
        }
    };
    for (const char* sample :
         {"\xEF\xBB\xBFTITLE \"a\"\r\nLUT_1D_SIZE 2\r\nDOMAIN_MIN 0 0 -1\r\nDOMAIN_MAX 1 2 3\r\n"
          "0 0 0 # b\r\n1\t1e-1 1\r\n",
          "LUT_1D_SIZE 2\nLUT_3D_SIZE 2\nLUT_3D_INPUT_RANGE 0 2\nLUT_OUT_VIDEO_RANGE\n0 0 0\n2 2 "
          "2\n"
          "0 0 0\n1 0 0\n0 1 0\n1 1 0\n0 0 1\n1 0 1\n0 1 1\n1 1 1\n"})
        fuzz(sample, [&](const std::string& bytes) {
            std::istringstream text(bytes);
            const auto [curves, cube] = ocl::parse_cube_file(text, "sample");
            CHECK(std::max(curves.size, cube.size) >= 2 && curves.size != 1 && cube.size != 1);
            check(curves, curves.size);
            check(cube, cube.size * cube.size * cube.size);
        });
}

TEST(a_damaged_cache_file_is_built_again)
{
    const std::string folder = temporary_file("cache");
    const std::string line =
        join("GST_OCL_CACHE_DIR=", folder, " gst-launch-1.0 -q videotestsrc num-buffers=1 ! ",
             caps("NV12", 16, 16), " ! oclsobel ! fdsink | cksum");
    const std::string expected = shell(line).text;
    const std::filesystem::path path = *std::filesystem::directory_iterator(folder);
    const std::string sound = join(std::ifstream(path).rdbuf());
    std::mt19937 random(1);
    for (int round = 0; round < (is_full_run() ? 50 : 3); ++round) {
        const std::string damaged = mutated(sound, random);
        std::ofstream(path) << damaged;
        CHECK_EQUAL(shell(line).text, expected);
        CHECK(damaged == sound || join(std::ifstream(path).rdbuf()) != damaged);
    }
}
