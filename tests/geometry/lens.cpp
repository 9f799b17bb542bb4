// oclwarp's lenses and corners, against the formulas in OpenCV's manual in double precision.
#include "geometry/reference_sampler.hpp"
#include "support/motion.hpp"

using namespace test;

namespace {

constexpr int width = 96;
constexpr int height = 48;
const std::string nv12 = caps("NV12", width, height);
const std::string grey = caps("GRAY8", width, height);

/// From a position in the output to one in the input. Pixels' centres are whole numbers.
using Mapping = std::function<Vector(double x, double y)>;

struct Camera {
    double fx = width, fy = width, cx = (width - 1) / 2.0, cy = (height - 1) / 2.0;

    Mapping through(const Mapping& lens) const
    {
        return [*this, lens](double u, double v) {
            const Vector bent = lens((u - cx) / fx, (v - cy) / fy);
            return Vector{fx * bent[0] + cx, fy * bent[1] + cy};
        };
    }
};

Mapping pinhole(std::array<double, 8> coefficients)
{
    return [=](double x, double y) {
        const auto [k1, k2, p1, p2, k3, k4, k5, k6] = coefficients;
        const double r2 = x * x + y * y;
        const double radial = (1 + k1 * r2 + k2 * r2 * r2 + k3 * r2 * r2 * r2) /
                              (1 + k4 * r2 + k5 * r2 * r2 + k6 * r2 * r2 * r2);
        return Vector{x * radial + 2 * p1 * x * y + p2 * (r2 + 2 * x * x),
                      y * radial + p1 * (r2 + 2 * y * y) + 2 * p2 * x * y};
    };
}

Mapping fisheye(std::array<double, 4> k)
{
    return [=](double x, double y) {
        const double radius = std::max(std::hypot(x, y), 1e-12);
        const double angle = std::atan(radius);
        double bent = angle;
        for (int index = 0; index < 4; ++index)
            bent += k[index] * std::pow(angle, 2 * index + 3);
        return Vector{x * bent / radius, y * bent / radius};
    };
}

/// A perspective over an output of this size. `slanted_corners` are where it takes the corners.
Mapping slant(int columns, int rows)
{
    return [=](double x, double y) {
        const double s = (x + 0.5) / columns;
        const double t = (y + 0.5) / rows;
        const double depth = 1 + 0.25 * s;
        return Vector{(20 + 60 * s + 5 * t) / depth - 0.5, (10 + 5 * s + 30 * t) / depth - 0.5};
    };
}
const std::string slanted_corners = "corners=\"20,10 64,12 68,36 25,40\"";

/// Each sample is read for the place where it lies, subsampled chroma included.
void check_mapping(const std::string& settings, const Image& in, const Mapping& mapping,
                   const Method& method = {false, "zero"})
{
    const Image out = run("oclwarp " + settings, in);
    Image expected = out;
    for (int component = 0; component < out.components(); ++component) {
        const int step_x = out.width() / out.width(component);
        const int step_y = out.height() / out.height(component);
        const double left = step_x == 1 ? 0 : in.chroma_site()[0];
        const double top = step_y == 1 ? 0 : in.chroma_site()[1];
        for (int y = 0; y < out.height(component); ++y)
            for (int x = 0; x < out.width(component); ++x) {
                const Vector from = mapping(step_x * x + left, step_y * y + top);
                expected.set_value(component, x, y,
                                   method.sample(in, component, (from[0] - left) / step_x,
                                                 (from[1] - top) / step_y));
            }
    }
    CHECK(difference(out, expected) <= 1, settings, ": ", difference(out, expected));
}

} // namespace

TEST(it_follows_opencvs_models)
{
    const Image in = Image::noise(grey);
    const Camera camera{60, 55, 50, 20};
    check_mapping("camera=\"60 55 50 20\" distortion=\"0.3 -0.1 0.02 -0.03 0.05\"", in,
                  camera.through(pinhole({0.3, -0.1, 0.02, -0.03, 0.05})));
    check_mapping("camera=60,55,50,20 lens=fisheye distortion=\"[0.1, -0.2, 0.3, 0.2]\"", in,
                  camera.through(fisheye({0.1, -0.2, 0.3, 0.2})));
}

SLOW_TEST(it_follows_the_rational_model_bicubically)
{
    check_mapping("distortion=\"0.5 0.1 0 0 0.2 0.9 0.4 2 0 0 0 0\" interpolation=bicubic",
                  Image::noise(grey), Camera{}.through(pinhole({0.5, 0.1, 0, 0, 0.2, 0.9, 0.4, 2})),
                  {true, "zero"});
}

TEST_EACH(the_default_camera_is_centred, format,
          slow_except({"NV12"}, {"NV12", "I420", "YUY2", "RGB", "P010_10LE"}))
{
    check_mapping("distortion=-0.4", Image::noise(caps(format, width, height)),
                  Camera{}.through(pinhole({-0.4})));
}

TEST(the_default_camera_allows_for_wide_pixels)
{
    check_mapping("distortion=-0.4", Image::noise(grey + ",pixel-aspect-ratio=3/2"),
                  Camera{.fy = 1.5 * width}.through(pinhole({-0.4})));
}

TEST(corners_give_a_perspective)
{
    const Image in = Image::noise(nv12 + ",chroma-site=mpeg2");
    check_mapping(slanted_corners, in, slant(width, height), {});
    check_mapping("corners=\"20,10 64,12 25,40 68,36\"", in, slant(width, height), {});
    check_mapping(slanted_corners + " ! video/x-raw,width=100,height=140", in, slant(100, 140), {});
}

TEST(the_frames_own_corners_change_nothing_and_can_turn_it)
{
    const Image in = Image::noise(nv12);
    CHECK_EQUAL(difference(run("oclwarp corners=\"0,0 96,0 96,48 0,48\"", in), in), 0);
    check_mapping("corners=\"96,48 0,48 0,0 96,0\"", in, [](double x, double y) {
        return Vector{width - 1 - x, height - 1 - y};
    });
}

SLOW_TEST(corners_lie_in_the_corrected_picture)
{
    check_mapping("distortion=-0.4 " + slanted_corners, Image::noise(grey), [](double x, double y) {
        const Vector corrected = slant(width, height)(x, y);
        return Camera{}.through(pinhole({-0.4}))(corrected[0], corrected[1]);
    });
}

TEST(only_corners_give_the_picture_another_shape)
{
    const auto pixel_aspect = [](const std::string& settings) {
        const Image out =
            run("oclwarp " + settings + " ! video/x-raw,width=96,height=96", Image(nv12));
        return double(out.info().par_n) / out.info().par_d;
    };
    CHECK_EQUAL(pixel_aspect(slanted_corners), 1);
    CHECK_EQUAL(pixel_aspect("distortion=-0.4"), 2);
}

TEST_EACH(shrinking_does_not_alias, settings,
          {"distortion=-0.1", "corners=8,4,370,30,380,160,0,190"})
{
    const Image stripes = grey_picture(caps("NV12", 384, 192), [](int x, int y) {
        return 0.5 + 0.2 * std::cos(2.2 * x) + 0.2 * std::cos(2.0 * y);
    });
    const Image out = run("oclwarp " + settings + " ! video/x-raw,width=96,height=48", stripes);
    for (int y = 2; y < height - 2; ++y)
        for (int x = 2; x < width - 2; ++x)
            CHECK_NEAR(out.luma(x, y), 0.5, 0.03);
}

TEST_EACH(fields_are_corrected_as_rows_of_their_frame, size, {"96", "48"})
{
    const Image in = grey_picture(nv12 + ",interlace-mode=interleaved",
                                  [](int, int y) { return 0.5 * (y % 2) + y / 100.0; });
    const Image out = run("oclwarp distortion=-0.4 ! video/x-raw,width=" + size, in);
    const double scale = double(width) / out.width();
    const Mapping lens = Camera{}.through(pinhole({-0.4}));
    for (int y = 4; y < out.height() - 4; ++y) {
        const double row = lens(5.5 * scale - 0.5, (y + 0.5) * scale - 0.5)[1];
        CHECK_NEAR(out.luma(5, y), 0.5 * (y % 2) + row / 100, 1.0 / 219);
    }
}

TEST(tiny_frames_and_wild_numbers_are_safe)
{
    for (const int side : {1, 3, 37}) {
        const Image in = Image::flat(caps("NV12", side, side), {0.2, 0.4, 0.6, 1});
        CHECK_EQUAL(run("oclwarp distortion=-0.4", in).code(0, side - 1, 0), in.code(0, 0, 0));
    }
    const Image out =
        run("oclwarp camera=1,1,-1e6,1e6 distortion=1e6,1e6,1e6,-1e6,1e6", Image::noise(nv12));
    CHECK_EQUAL(difference(out, Image::flat(nv12, {0, 0, 0, 1})), 0);
}

TEST(bad_numbers_are_an_error_that_names_the_property)
{
    for (const auto& [settings, fault] :
         {std::pair{"camera=\"1 2 3\"", "`camera` needs four"},
          {"camera=0,9,5,5", "`camera` has a focal length"},
          {"distortion=nan", "`distortion` has \"nan\""},
          {"distortion=\"0,1 0,2\"", "a decimal takes a point"},
          {"distortion=1,1,1,1,1 lens=fisheye", "too many"},
          {"corners=0,0,9,0,9,9", "`corners` needs eight"},
          {"corners=0,0,9,0,2,2,0,9", "convex"},
          {"corners=0,0,1,1,2,2,3,3", "convex"},
          {"distortion=0.1 location=a.flo", "cannot be combined"}}) {
        const std::string error = launch(join("videotestsrc ! oclwarp ", settings, " ! fakesink"));
        CHECK(contains(error, fault), settings, ": ", error);
    }
}

TEST(while_playing_good_numbers_apply_and_bad_ones_leave_the_last_lens)
{
    const Image in = Image::noise(nv12);
    Rig rig("oclwarp name=tested distortion=-0.1");
    const auto after = [&](const char* distortion) {
        g_object_set(rig.element("tested"), "distortion", distortion, nullptr);
        rig.push(in);
        return rig.pull();
    };
    const Image expected = run("oclwarp distortion=-0.4", in);
    CHECK(difference(after("-0.1"), expected) > 50);
    CHECK_EQUAL(difference(after("-0.4"), expected), 0);
    CHECK_EQUAL(difference(after("wide"), expected), 0);
    CHECK_EQUAL(rig.messages(GST_MESSAGE_WARNING).size(), 1U);
    CHECK_EQUAL(difference(after(""), in), 0);
}
