#include "shared/areas.hpp"

#include "shared/parsing.hpp"

namespace ocl {
namespace {

constexpr std::size_t most_areas = 64;
constexpr std::size_t most_corners = 1000;
constexpr std::string_view separators = " ,\t\r\n"; // Of numbers.

bool lie_on_one_line(const std::vector<Point>& corners)
{
    const Point first = corners.front();
    const Point farthest =
        std::ranges::max(corners, {}, [&](Point corner) { return std::abs(corner - first); });
    return std::ranges::all_of(corners, [&](Point corner) {
        return std::abs((std::conj(farthest - first) * (corner - first)).imag()) < 1e-12;
    });
}

std::ptrdiff_t numbers_in(std::string_view text)
{
    return std::ranges::count_if(split(text, separators), [](std::string_view word) {
        return parse_number<double>(word).has_value();
    });
}

/// Whether the first area would be taken for the second's name, or two rectangles for a polygon.
bool lacks_a_semicolon(std::string_view name, std::string_view numbers)
{
    const std::vector<std::string_view> groups = split(numbers, " \t\r\n");
    const auto has_four_numbers = [](std::string_view group) {
        return std::ranges::count(group, ',') == 3;
    };
    return numbers_in(name) >= 4 ||
           (groups.size() > 1 && std::ranges::all_of(groups, has_four_numbers));
}

Area parse_area(std::string_view text, const std::string& property)
{
    const auto refuse = [&](const std::string& why) {
        return Error(Error::Kind::settings,
                     "`" + property + "` has the area \"" + std::string(text.substr(0, 200)) +
                         "\", which " + why +
                         ". Give x,y,width,height or a polygon's x,y,x,y,x,y, in fractions of the "
                         "frame.");
    };
    const std::size_t colon = text.find(':');
    const std::string_view name = colon == std::string_view::npos ? "" : text.substr(0, colon);
    const std::string_view list = text.substr(colon + 1);
    if (lacks_a_semicolon(name, list))
        throw refuse("looks like several areas with no ';' between them");
    if (text.find(",,") != std::string_view::npos)
        throw refuse("lacks a number between two commas");
    std::vector<double> numbers;
    for (const std::string_view word : split(list, separators)) {
        // Editors let a corner be dragged a little past the edge.
        const std::optional<double> number = parse_number<double>(word);
        if (!number || *number < -0.05 || *number > 1.05)
            throw refuse("has \"" + std::string(word.substr(0, 40)) +
                         "\", not a number from 0 to 1");
        numbers.push_back(*number);
    }
    if (numbers.size() < 4 || numbers.size() % 2 != 0 || numbers.size() > 2 * most_corners)
        throw refuse("has " + std::to_string(numbers.size()) + " numbers");

    Area area;
    if (numbers.size() == 4)
        area = Area::rectangle(numbers[0], numbers[1], std::max(numbers[2], 0.0),
                               std::max(numbers[3], 0.0));
    else
        for (std::size_t index = 0; index < numbers.size(); index += 2)
            area.corners.emplace_back(numbers[index], numbers[index + 1]);
    if (lie_on_one_line(area.corners))
        throw refuse("encloses nothing");
    area.name = trimmed(name);
    return area;
}

/// The first of `count` cells whose centre is at or after `position`.
int first_cell_from(double position, double count)
{
    return int(std::clamp(std::ceil(position - 0.5 - 1e-9), 0.0, std::ceil(count)));
}

/// Whether the corners are as Area::rectangle() gives them.
bool is_rectangle(const std::vector<Point>& corners)
{
    return corners.size() == 4 && corners[1] == Point(corners[2].real(), corners[0].imag()) &&
           corners[3] == Point(corners[0].real(), corners[2].imag());
}

/// The spans of the rectangle with these opposite corners.
std::vector<Span> spans_between(Point one, Point other, double columns, double rows)
{
    const auto [left, right] = std::minmax({first_cell_from(one.real() * columns, columns),
                                            first_cell_from(other.real() * columns, columns)});
    const auto [top, bottom] = std::minmax(
        {first_cell_from(one.imag() * rows, rows), first_cell_from(other.imag() * rows, rows)});
    std::vector<Span> spans(left < right ? bottom - top : 0);
    for (int row = top; Span & span : spans)
        span = {row++, left, right};
    return spans;
}

} // namespace

Area Area::rectangle(double x, double y, double width, double height)
{
    return {{}, {{x, y}, {x + width, y}, {x + width, y + height}, {x, y + height}}};
}

std::vector<Area> parse_areas(std::string_view text, const std::string& property)
{
    std::vector<Area> areas;
    for (const std::string_view piece : split(text, ";")) {
        if (!trimmed(piece).empty())
            areas.push_back(parse_area(trimmed(piece), property));
        if (areas.size() > most_areas)
            throw Error(Error::Kind::settings, "`" + property + "` may have at most " +
                                                   std::to_string(most_areas) + " areas.");
    }
    return areas;
}

std::vector<Span> rasterise(const Area& area, double columns, double rows)
{
    // Detectors mark many rectangles in each frame, and those need no sorting.
    if (is_rectangle(area.corners))
        return spans_between(area.corners[0], area.corners[2], columns, rows);

    // Each edge crosses the rows between its ends, and a row's crossings pair up from the left.
    std::vector<std::pair<int, int>> crossings;
    Point from = area.corners.back();
    for (const Point to : area.corners) {
        const auto [top, bottom] = std::minmax({from.imag() * rows, to.imag() * rows});
        const int end = first_cell_from(bottom, rows);
        for (int row = first_cell_from(top, rows); row < end; ++row) {
            const double along = ((row + 0.5) / rows - from.imag()) / (to.imag() - from.imag());
            const double x = std::lerp(from.real(), to.real(), std::clamp(along, 0.0, 1.0));
            crossings.emplace_back(row, first_cell_from(x * columns, columns));
        }
        from = to;
    }
    std::ranges::sort(crossings);

    std::vector<Span> spans;
    for (std::size_t index = 0; index + 1 < crossings.size(); index += 2)
        if (const auto [row, left] = crossings[index]; left < crossings[index + 1].second)
            spans.push_back({row, left, crossings[index + 1].second});
    return spans;
}

} // namespace ocl
