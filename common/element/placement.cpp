#include "element/placement.hpp"

namespace ocl {

Placement Placement::scaling(const GstVideoInfo& in, const GstVideoInfo& out)
{
    return {{}, {double(out.width) / in.width, 0}, {0, double(out.height) / in.height}};
}

Point Placement::source_of(Point out) const
{
    const auto cross = [](Point one, Point other) { return (std::conj(one) * other).imag(); };
    return Point(cross(out - origin, down), cross(across, out - origin)) / cross(across, down);
}

bool Placement::is_near(const Placement& other) const
{
    return std::abs(origin - other.origin) + std::abs(across - other.across) +
               std::abs(down - other.down) <
           1e-9;
}

std::optional<Point> pointer_of(GstEvent* event)
{
    double x = 0;
    double y = 0;
    if (GST_EVENT_TYPE(event) != GST_EVENT_NAVIGATION ||
        !gst_navigation_event_get_coordinates(event, &x, &y))
        return std::nullopt;
    return Point(x, y);
}

Owned<GstEvent> pointing_at_input(Owned<GstEvent> event, const Placement& placement)
{
    if (const std::optional<Point> pointer = pointer_of(event.get())) {
        const Point source = placement.source_of(*pointer);
        event.reset(gst_event_make_writable(event.release()));
        gst_navigation_event_set_coordinates(event.get(), source.real(), source.imag());
    }
    return event;
}

} // namespace ocl
