// oclconvolve against the formula in double precision.
#include "support/description.hpp"
#include "support/rig.hpp"

#include "shared/parsing.hpp"

using namespace test;

namespace {

using Rows = std::vector<std::vector<double>>;

std::string line_of(const Rows& rows, const std::string& more = "")
{
    std::string text;
    for (const auto& row : rows) {
        for (const double weight : row)
            text += join(weight, " ");
        text += ";";
    }
    return "oclconvolve matrix=\"" + text + "\" " + more;
}

void check(const Image& in, const Rows& rows, const std::string& options, double gain,
           double bias = 0, bool zero_border = false)
{
    const Image expected = Image::paint(in.caps(), [&](int x, int y) {
        Colour sum{bias, bias, bias, 1};
        for (int row = 0; row < int(rows.size()); ++row)
            for (int column = 0; column < int(rows[0].size()); ++column) {
                const int u = x + column - int(rows[0].size()) / 2;
                const int v = y + row - int(rows.size()) / 2;
                const int inner_u = std::clamp(u, 0, in.width() - 1);
                const int inner_v = std::clamp(v, 0, in.height() - 1);
                if (!zero_border || (u == inner_u && v == inner_v))
                    for (const int channel : {0, 1, 2})
                        sum[channel] +=
                            gain * rows[row][column] * in.colour(inner_u, inner_v)[channel];
            }
        for (double& value : sum)
            value = std::clamp(value, 0.0, 1.0);
        return sum;
    });
    const int error = difference(run(line_of(rows, options), in), expected);
    CHECK(error <= 1, error, " from ", line_of(rows, options), " in ", in.caps());
}

const Rows sharpen{{0, -1, 0}, {-1, 6, -2}, {0, -1, 1}};
const Rows laplacian{{0, 1, 0}, {1, -4, 1}, {0, 1, 0}};
const Rows box{{1, 1, 1}, {1, 1, 1}, {1, 1, 1}};

} // namespace

ELEMENT(oclconvolve, .shape = Shape::filter, .recipe = "@ matrix=\"0 -1 0; -1 5 -1; 0 -1 0\"",
        .hints = {{.properties = "matrix", .values = {"\"1 2 1; 2 4 2; 1 2 1\""}},
                  {.properties = "gain", .values = {"0.5"}}});

TEST_EACH(each_colour_follows_the_formula, format,
          is_full_run() ? all_formats() : std::vector<std::string>{"NV12", "RGBA"})
{
    for (const auto& [width, height] : {std::pair{1, 1}, {3, 2}, {67, 13}}) {
        const Image in = Image::scene(caps(format, width, height));
        check(in, sharpen, "", 0.5);
        check(in, box, "", 1.0 / 9);
        check(in, laplacian, "bias=0.5", 0.25, 0.5);
        check(in, laplacian, "gain=-9", -9);
    }
}

TEST(a_matrix_may_have_any_shape_up_to_9x9)
{
    for (const auto& [width, height] : {std::pair{9, 9}, {4, 1}}) {
        Rows rows(height, std::vector<double>(width));
        for (int index = 0; index < width * height; ++index)
            rows[index / width][index % width] = index * 7 % 11 - 3;
        check(Image::noise(caps("GRAY8", 67, 13)), rows, "gain=0.005", 0.005);
    }
}

TEST(a_zero_border_is_black_in_the_frames_own_range)
{
    check(Image::scene(caps("NV12", 67, 13)), box, "border=zero", 1.0 / 9, 0, true);
}

TEST(flat_grey_through_an_edge_filter_is_black)
{
    const Image out = run(line_of(laplacian), Image::flat(caps("NV12", 40, 8), {0.5, 0.5, 0.5, 1}));
    CHECK_EQUAL(difference(out, Image::flat(out.caps(), {0, 0, 0, 1})), 0);
}

TEST(a_pair_gives_the_magnitude)
{
    const Image in = Image::noise(caps("NV12", 67, 13));
    const std::string sobel =
        "oclconvolve matrix=\"-1 0 1 -2 0 2 -1 0 1 | -1,-2,-1; 0,0,0; 1,2,1\"";
    CHECK(difference(run(sobel, in), run("oclsobel", in)) <= 1);

    const std::string lopsided =
        "oclconvolve matrix=\"0 0 0 0 3 0 0 0 0|0 0 0 0 4 0 0 0 0\" gain=0.2";
    const Image grey = Image::flat(in.caps(), {0.4, 0.4, 0.4, 1});
    CHECK_EQUAL(difference(run(lopsided, grey), grey), 0);
}

TEST(what_is_transparent_leaves_no_fringe)
{
    const Image in = Image::paint(caps("RGBA", 40, 4), [](int x, int) {
        return x < 20 ? Colour{0.6, 0.6, 0.6, 1} : Colour{0, 1, 0, 0};
    });
    for (const auto& [rows, alpha] : {std::pair{box, 170}, {sharpen, 255}}) {
        const Image out = run(line_of(rows), in);
        CHECK(out.code(0, 19, 2) == 153 && out.code(1, 19, 2) == 153);
        CHECK_EQUAL(out.code(3, 19, 2), alpha);
    }
}

TEST(the_matrix_changes_while_playing)
{
    const Image in = Image::scene(caps("NV12", 67, 13));
    Rig rig("oclconvolve name=in0");
    rig.push(in);
    CHECK_EQUAL(difference(rig.pull(), in), 0);
    for (const auto& [matrix, rows] :
         {std::pair{"1 1 1 1 1 1 1 1 1", box}, {"0 1 0 1 -4 1 0 1 0", laplacian}}) {
        g_object_set(rig.element("in0"), "matrix", matrix, nullptr);
        rig.push(in);
        CHECK_EQUAL(difference(rig.pull(), run(line_of(rows), in)), 0);
    }
}

TEST(a_bad_matrix_is_an_error_that_says_why)
{
    for (const auto& [matrix, why] :
         {std::pair{"1 2; 3", "different lengths"},
          {"1 x%s 1", "\"x%s\""},
          {"1 nan 1", "\"nan\""},
          {"1 1e30 1", "\"1e30\""},
          {"1 2 3 4 5 6 7 8 9 10;", "9x9"},
          {"0,0 -0,25 0,0; -0,25 1,25 -0,25; 0,0 -0,25 0,0", "takes a point"},
          {"0,25, 0,5, 0,25;", "takes a point"},
          {"0,5 1 1 1 1 1 1 1", "takes a point"},
          {"0 -1 0 -1 5 -1 0 -1", "8 weights"},
          {"1 2 3 4", "4 weights"},
          {"1 2 1", "\"1 2 1;\""},
          {"1 2 1\n2 4\n1 2 1", "different lengths"},
          {"1 2; | 1", "same size"},
          {"1 | 1 | 1", "\"|\""},
          {";", "no numbers"}}) {
        const std::string error =
            launch(join("videotestsrc ! oclconvolve matrix=\"", matrix, "\" ! fakesink"));
        CHECK(contains(error, why), error);
    }
}

TEST(a_matrix_may_be_written_in_several_ways)
{
    for (const char* text : {"1 2 1 2 4 2 1 2 1", "1,2,1,2,4,2,1,2,1", "1, 2, 1; 2, 4, 2; 1, 2, 1",
                             "1,2,1; 2,4,2 ; 1,2,1;", "1,2,1, 2,4,2, 1,2,1",
                             "1 2 1\n2 4 2\n1 2 1\n", " 1,2,1\r\n 2,4,2\r\n 1,2,1"}) {
        const ocl::WeightMatrix matrix = ocl::parse_matrix(text);
        CHECK(matrix.rows == 3 && matrix.weights == std::vector<float>({1, 2, 1, 2, 4, 2, 1, 2, 1}),
              text);
    }
    for (const auto& [text, rows, columns] : {std::tuple{"1 2 1;", 1, 3},
                                              {"1, 2, 1;", 1, 3},
                                              {"1; 2; 1", 3, 1},
                                              {"1 2\n3 4", 2, 2},
                                              {"2", 1, 1}}) {
        const ocl::WeightMatrix matrix = ocl::parse_matrix(text);
        CHECK(matrix.rows == rows && matrix.columns == columns, text);
    }
}

TEST(a_typo_while_playing_gives_one_warning_and_the_last_matrix_goes_on)
{
    const Image in = Image::scene(caps("NV12", 67, 13));
    Rig rig(line_of(box, "name=in0"));
    const auto shows = [&](const std::string& line) {
        rig.push(in);
        return difference(rig.pull(), run(line, in)) == 0;
    };
    CHECK(shows(line_of(box)));
    g_object_set(rig.element("in0"), "matrix", "0 1 0 1 -4 1 0 1", nullptr);
    CHECK(shows(line_of(box)));
    g_object_set(rig.element("in0"), "gain", 0.05, nullptr);
    CHECK(shows(line_of(box, "gain=0.05")));
    g_object_set(rig.element("in0"), "matrix", "0 1 0 1 -4 1 0 1 0", nullptr);
    CHECK(shows(line_of(laplacian, "gain=0.05")));

    const std::vector<std::string> warnings = rig.messages(GST_MESSAGE_WARNING);
    CHECK(warnings.size() == 1 && contains(warnings[0], "8 weights"), warnings.size());
}
