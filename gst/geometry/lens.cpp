#include "geometry/lens.hpp"

#include "shared/parsing.hpp"

namespace ocl {

OCL_MIRROR(LensMap, "geometry/lens", lens_map, to_ray, distortion, camera, chroma_site);

namespace {

using Corners = Lens::Corners;

/// A property that holds a list of numbers.
struct NumberList {
    const char* name;
    const char* form;
    bool has_pairs = false; // Then "1,5 2,5" is two points, rather than two decimals.

    Error refusal(const std::string& why) const
    {
        return {Error::Kind::settings,
                std::string("`") + name + "` " + why + ". Write it as " + form + "."};
    }

    std::vector<double> parse(std::string_view text) const
    {
        if (!has_pairs && may_have_decimal_comma(text, true))
            throw refusal("mixes spaces and commas, and a decimal takes a point");
        std::vector<double> numbers;
        for (const std::string_view word : split(text, " ,;()[]\t\r\n")) {
            const std::optional<double> number = parse_number<double>(word);
            if (!number || std::abs(*number) > 1e6)
                throw refusal("has \"" + std::string(word.substr(0, 40)) +
                              "\", which is not a number from -1e6 to 1e6");
            numbers.push_back(*number);
        }
        return numbers;
    }
};

std::vector<double> parse_camera(std::string_view text)
{
    constexpr NumberList list{"camera", "\"fx fy cx cy\", in pixels"};
    std::vector<double> numbers = list.parse(text);
    if (!numbers.empty() && numbers.size() != 4)
        throw list.refusal("needs four numbers");
    if (!numbers.empty() && std::min(numbers[0], numbers[1]) < 1)
        throw list.refusal("has a focal length of less than a pixel");
    return numbers;
}

std::array<float, 8> parse_distortion(std::string_view text, LensModel model)
{
    const bool is_fisheye = model == LensModel::fisheye;
    const NumberList list{"distortion", is_fisheye
                                            ? "\"k1 k2 k3 k4\" for a fisheye"
                                            : "\"k1 k2 p1 p2 k3\", perhaps with \"k4 k5 k6\" too"};
    std::vector<double> numbers = list.parse(text);
    while (!numbers.empty() && numbers.back() == 0)
        numbers.pop_back();
    if (numbers.size() > (is_fisheye ? 4U : 8U))
        throw list.refusal("has too many numbers");
    std::array<float, 8> coefficients{};
    std::ranges::copy(numbers, coefficients.begin());
    return coefficients;
}

double cross(Point one, Point other) { return (std::conj(one) * other).imag(); }

bool is_convex(const Corners& corners)
{
    int turns = 0;
    for (int index = 0; index < 4; ++index) {
        const double turn = cross(corners[(index + 1) % 4] - corners[index],
                                  corners[(index + 3) % 4] - corners[index]);
        turns += int(turn > 1e-3) - int(turn < -1e-3);
    }
    return std::abs(turns) == 4;
}

std::optional<Corners> parse_corners(std::string_view text)
{
    constexpr NumberList list{"corners", "\"x,y x,y x,y x,y\", clockwise from the top left", true};
    const std::vector<double> numbers = list.parse(text);
    if (numbers.empty())
        return std::nullopt;
    if (numbers.size() != 8)
        throw list.refusal("needs eight numbers");
    Corners corners;
    for (std::size_t index = 0; index < 4; ++index)
        corners[index] = {numbers[2 * index], numbers[2 * index + 1]};
    // Points in reading order, as FFmpeg takes them, cross over and so can be told apart.
    if (!is_convex(corners))
        std::swap(corners[2], corners[3]);
    if (!is_convex(corners))
        throw list.refusal("does not outline a convex shape");
    return corners;
}

/// The homography from the unit square onto four corners: (s, t) goes to
/// (origin + s * across + t * down) / (1 + s * across_depth + t * down_depth).
struct Perspective {
    explicit Perspective(const Corners& corners) : origin(corners[0])
    {
        const Point right = corners[1] - corners[2];
        const Point bottom = corners[3] - corners[2];
        const Point skew = corners[0] - corners[1] + corners[2] - corners[3];
        across_depth = cross(skew, bottom) / cross(right, bottom);
        down_depth = cross(right, skew) / cross(right, bottom);
        across = corners[1] * (1 + across_depth) - origin;
        down = corners[3] * (1 + down_depth) - origin;
    }

    double depth(double s, double t) const { return 1 + s * across_depth + t * down_depth; }
    Point at(double s, double t) const { return (origin + s * across + t * down) / depth(s, t); }

    Point origin, across, down;
    double across_depth, down_depth;
};

} // namespace

Lens::Lens(const LensSettings& settings)
    : model_(settings.model), camera_(parse_camera(settings.camera)),
      distortion_(parse_distortion(settings.distortion, settings.model)),
      corners_(parse_corners(settings.corners))
{
}

std::vector<Define> Lens::defines() const
{
    return {{"LENS", model_},
            {"HAS_CORNERS", corners_.has_value()},
            {"IS_RATIONAL", distortion_[5] != 0 || distortion_[6] != 0 || distortion_[7] != 0}};
}

Corners Lens::corners_in(const GstVideoInfo& video) const
{
    const Point end(video.width, video.height);
    return corners_.value_or(Corners{{0, end.real(), end, {0, end.imag()}}});
}

bool Lens::may_leave(const GstVideoInfo& video) const
{
    return distortion_ != decltype(distortion_){} ||
           std::ranges::any_of(corners_in(video), [&](Point corner) {
               return corner.real() < 0 || corner.real() > video.width || corner.imag() < 0 ||
                      corner.imag() > video.height;
           });
}

// A perspective takes its longest steps at a corner. These are its derivatives there.
std::array<double, 2> Lens::finest_size(const GstVideoInfo& video) const
{
    const Perspective view(corners_in(video));
    std::array<double, 2> size{};
    for (const double s : {0, 1})
        for (const double t : {0, 1}) {
            const Point across = view.across - view.across_depth * view.at(s, t);
            const Point down = view.down - view.down_depth * view.at(s, t);
            size = {std::max(size[0], std::abs(across) / view.depth(s, t)),
                    std::max(size[1], std::abs(down) / view.depth(s, t))};
        }
    return size;
}

LensMap Lens::map(const GstVideoInfo& video, const Frame& in, const Frame& out) const
{
    const bool is_usual = camera_.empty();
    const double fx = is_usual ? video.width : camera_[0];
    const double fy = is_usual ? fx * video.par_n / video.par_d : camera_[1];
    // OpenCV counts from the middle of the first pixel, and the corners count from its edge.
    const Point centre = is_usual ? Point(video.width, video.height) / 2.0
                                  : Point(camera_[2] + 0.5, camera_[3] + 0.5);

    Corners rays = corners_in(video);
    for (Point& ray : rays)
        ray = {(ray - centre).real() / fx, (ray - centre).imag() / fy};
    const Perspective view(rays);

    // A field's rows lie a quarter of their distance above or below where a frame's would.
    const double top = in.field == Field::both ? 0.5 : in.field == Field::top ? 0.25 : 0.75;
    const double rows = double(in.height) / video.height;
    const double s = 1.0 / out.width;
    const double t = 1.0 / out.height;
    const Point first = view.origin + 0.5 * s * view.across + top * t * view.down;
    const auto floats = [](auto... numbers) { return std::array{float(numbers)...}; };
    return {floats(s * view.across.real(), t * view.down.real(), first.real(),
                   s * view.across.imag(), t * view.down.imag(), first.imag(),
                   s * view.across_depth, t * view.down_depth, view.depth(0.5 * s, top * t)),
            distortion_, floats(fx, rows * fy, centre.real() - 0.5, rows * centre.imag() - top),
            floats(chroma_site(in).x, chroma_site(in).y)};
}

} // namespace ocl
