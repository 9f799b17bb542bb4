#include "shared/flow/move.hpp"

#include <algorithm>

namespace ocl {
namespace {

Point shift_of(const Move& move, Point point)
{
    const Move::RowShift row = move.shift_of_row(point.imag());
    return {row.u, row.v + row.slope * point.real()};
}

/// The move whose rows make up the difference between `homography` and the function `exact`.
template <class Function> Move completed(const Matrix& homography, const Function& exact)
{
    Move move{homography};
    for (int band = 0; band <= Move::bands; ++band) {
        const Point left(-0.5, Move::edge_of(band));
        const Point right = left + 1.0;
        const Point at_left = exact(left) - homography(left);
        const Point at_right = exact(right) - homography(right);
        const Point mean = 0.5 * (at_left + at_right);
        move.rows.at(band) = {mean.real(), mean.imag(), (at_right - at_left).imag()};
    }
    return move;
}

} // namespace

Matrix Matrix::operator*(const Matrix& other) const
{
    Matrix product{{}};
    for (int index = 0; index < 9; ++index)
        for (int term = 0; term < 3; ++term)
            product[index] += entries[index / 3 * 3 + term] * other[3 * term + index % 3];
    return product;
}

Point Matrix::operator()(Point point) const
{
    const auto row = [&](int first) {
        return entries[first] * point.real() + entries[first + 1] * point.imag() +
               entries[first + 2];
    };
    const double nearness = 1 / row(6);
    return {row(0) * nearness, row(3) * nearness};
}

double Matrix::determinant() const
{
    const auto& [a, b, c, d, e, f, g, h, i] = entries;
    return a * (e * i - f * h) + b * (f * g - d * i) + c * (d * h - e * g);
}

Matrix Matrix::inverse() const
{
    const auto& [a, b, c, d, e, f, g, h, i] = entries;
    Matrix result{{e * i - f * h, c * h - b * i, b * f - c * e, f * g - d * i, a * i - c * g,
                   c * d - a * f, d * h - e * g, b * g - a * h, a * e - b * d}};
    const double scale = 1 / determinant();
    for (double& entry : result.entries)
        entry *= scale;
    return result;
}

Matrix Matrix::restated(const Matrix& change) const
{
    Matrix result = change.inverse() * *this * change;
    const double last = result[8];
    for (double& entry : result.entries)
        entry /= last;
    return result;
}

Matrix FrameShape::normalising() const
{
    const double down = 2.0 / height;
    const double across = down * pixel_aspect;
    return {{across, 0, -0.5 * across * (width - 1), 0, down, -0.5 * down * (height - 1), 0, 0, 1}};
}

Move Move::similarity(double zoom, double rotation, Point shift)
{
    const double cosine = zoom * std::cos(rotation);
    const double sine = zoom * std::sin(rotation);
    return {{{cosine, -sine, shift.real(), sine, cosine, shift.imag(), 0, 0, 1}}};
}

Point Move::operator()(Point point) const { return homography(point) + shift_of(*this, point); }

Move::RowShift Move::shift_of_row(double y) const
{
    const auto [band, share] = band_of(y);
    const RowShift& above = rows[band];
    const RowShift& below = rows[band + 1];
    return {above.u + share * (below.u - above.u), above.v + share * (below.v - above.v),
            above.slope + share * (below.slope - above.slope)};
}

Move Move::then(const Move& next) const
{
    return completed(next.homography * homography,
                     [&](Point point) { return next((*this)(point)); });
}

Move Move::inverse() const
{
    const Matrix back = homography.inverse();
    return completed(back, [&](Point point) {
        Point source = back(point);
        for (int step = 0; step < 3; ++step)
            source = back(point - shift_of(*this, source));
        return source;
    });
}

Move Move::from_pixels(const Matrix& homography, const FrameShape& shape)
{
    return {homography.restated(shape.normalising().inverse())};
}

Matrix Move::in_pixels(const FrameShape& shape) const
{
    return homography.restated(shape.normalising());
}

} // namespace ocl
