#include "video/colour_space.hpp"

#include "video/format.hpp"

#include <cmath>

namespace ocl {
namespace {

using Vector = std::array<double, 3>;
using Matrix = std::array<Vector, 3>; // Of columns.

Vector operator*(const Matrix& matrix, const Vector& vector)
{
    Vector product{};
    for (int row = 0; row < 3; ++row)
        for (int column = 0; column < 3; ++column)
            product[row] += matrix[column][row] * vector[column];
    return product;
}

double determinant(const Matrix& matrix)
{
    const auto& [a, b, c] = matrix;
    return a[0] * (b[1] * c[2] - b[2] * c[1]) + a[1] * (b[2] * c[0] - b[0] * c[2]) +
           a[2] * (b[0] * c[1] - b[1] * c[0]);
}

/// The x for which matrix * x = product, by Cramer's rule.
Vector solve(const Matrix& matrix, const Vector& product)
{
    Vector x{};
    for (int column = 0; column < 3; ++column) {
        Matrix replaced = matrix;
        replaced[column] = product;
        x[column] = determinant(replaced) / determinant(matrix);
    }
    return x;
}

/// HDR with no stated primaries is BT.2020 in practice.
GstVideoColorPrimaries primaries_of(const GstVideoInfo& info)
{
    const GstVideoColorPrimaries stated = info.colorimetry.primaries;
    return stated == GST_VIDEO_COLOR_PRIMARIES_UNKNOWN && is_hdr(info)
               ? GST_VIDEO_COLOR_PRIMARIES_BT2020
               : stated;
}

bool same_primaries(const GstVideoInfo& one, const GstVideoInfo& other)
{
    const auto first = primaries_of(one);
    const auto second = primaries_of(other);
    if (is_hdr(one) != is_hdr(other))
        return first == second;
    return first == GST_VIDEO_COLOR_PRIMARIES_UNKNOWN ||
           second == GST_VIDEO_COLOR_PRIMARIES_UNKNOWN ||
           gst_video_color_primaries_is_equivalent(first, second);
}

Matrix rgb_to_xyz(const GstVideoInfo& info)
{
    const GstVideoColorPrimaries known = primaries_of(info) == GST_VIDEO_COLOR_PRIMARIES_UNKNOWN
                                             ? GST_VIDEO_COLOR_PRIMARIES_BT709
                                             : primaries_of(info);
    const GstVideoColorPrimariesInfo& at = *gst_video_color_primaries_get_info(known);
    const auto xyz = [](double x, double y, double sum = 1) {
        return Vector{sum * x, sum * y, sum * (1 - x - y)};
    };
    const Vector sums = solve({xyz(at.Rx, at.Ry), xyz(at.Gx, at.Gy), xyz(at.Bx, at.By)},
                              xyz(at.Wx, at.Wy, 1 / at.Wy));
    return {xyz(at.Rx, at.Ry, sums[0]), xyz(at.Gx, at.Gy, sums[1]), xyz(at.Bx, at.By, sums[2])};
}

/// From RGB to Bradford's cone responses, scaled so that white gives 1 in each.
Matrix rgb_to_cones(const GstVideoInfo& info)
{
    constexpr Matrix bradford{
        {{0.8951, -0.7502, 0.0389}, {0.2664, 1.7135, -0.0685}, {-0.1614, 0.0367, 1.0296}}};
    Matrix matrix = rgb_to_xyz(info);
    const Vector white = bradford * (matrix * Vector{1, 1, 1});
    for (Vector& column : matrix) {
        column = bradford * column;
        for (int row = 0; row < 3; ++row)
            column[row] /= white[row];
    }
    return matrix;
}

/// The exponent of a plain power, or the stops that a logarithm spans; else 0.
double shape_of(const GstVideoInfo& info)
{
    const double decoded_half = gst_video_transfer_function_decode(info.colorimetry.transfer, 0.5);
    switch (transfer_of(info)) {
    case TransferKind::power:
        return -std::log2(decoded_half);
    case TransferKind::logarithm:
        return -2 * std::log2(decoded_half);
    default:
        return 0;
    }
}

} // namespace

TransferKind transfer_of(const GstVideoInfo& info)
{
    switch (info.colorimetry.transfer) {
    case GST_VIDEO_TRANSFER_SMPTE2084:
        return TransferKind::pq;
    case GST_VIDEO_TRANSFER_ARIB_STD_B67:
        return TransferKind::hlg;
    case GST_VIDEO_TRANSFER_SRGB:
        return TransferKind::srgb;
    case GST_VIDEO_TRANSFER_LOG100:
    case GST_VIDEO_TRANSFER_LOG316:
        return TransferKind::logarithm;
    case GST_VIDEO_TRANSFER_GAMMA10:
    case GST_VIDEO_TRANSFER_GAMMA18:
    case GST_VIDEO_TRANSFER_GAMMA20:
    case GST_VIDEO_TRANSFER_GAMMA22:
    case GST_VIDEO_TRANSFER_GAMMA28:
    case GST_VIDEO_TRANSFER_ADOBERGB:
        return TransferKind::power;
    default:
        return TransferKind::bt1886;
    }
}

float white_signal(const GstVideoInfo& info)
{
    const TransferKind kind = transfer_of(info);
    return kind == TransferKind::pq ? 0.580689F : kind == TransferKind::hlg ? 0.75F : 1;
}

ColourSpace::ColourSpace(const GstVideoInfo& info, double white)
    : shape(float(shape_of(info))),
      top(float((transfer_of(info) == TransferKind::pq ? 10000 : 1000) / white))
{
    const Matrix matrix = rgb_to_xyz(info);
    red_luminance = float(matrix[0][1]);
    blue_luminance = float(matrix[2][1]);
}

ColourSpaceChange::ColourSpaceChange(const GstVideoInfo& source, const GstVideoInfo& target,
                                     double white)
    : from(source, white), to(target, white), from_red{1, 0, 0}, from_blue{0, 0, 1}
{
    if (same_primaries(source, target))
        return;
    const Matrix before = rgb_to_cones(source);
    const Matrix after = rgb_to_cones(target);
    const Vector red = solve(after, before[0]);
    const Vector blue = solve(after, before[2]);
    for (int row = 0; row < 3; ++row) {
        from_red[row] = float(red[row]);
        from_blue[row] = float(blue[row]);
    }
}

bool same_colour_space(const GstVideoInfo& one, const GstVideoInfo& other)
{
    const bool is_unknown = one.colorimetry.transfer == GST_VIDEO_TRANSFER_UNKNOWN ||
                            other.colorimetry.transfer == GST_VIDEO_TRANSFER_UNKNOWN;
    const bool same_curve =
        transfer_of(one) == transfer_of(other) && shape_of(one) == shape_of(other);
    return is_hdr(one) == is_hdr(other) && (is_unknown || same_curve) && same_primaries(one, other);
}

} // namespace ocl
