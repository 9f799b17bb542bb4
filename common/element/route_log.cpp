#include "element/route_log.hpp"

#include "base/log.hpp"

#include <algorithm>
#include <utility>

namespace ocl {
namespace {

/// A buffer that is passed on or dropped is never imported.
constexpr std::size_t most_arrivals = 256;

const char* name_of(Route route)
{
    switch (route) {
    case Route::in_place:
        return "in place";
    case Route::pinned:
        return "pinned and uploaded";
    case Route::copied_on_device:
        return "copied on the device";
    default:
        return "copied by the host";
    }
}

} // namespace

RouteLog::~RouteLog()
{
    GST_CAT_INFO_OBJECT(category_of(element_), element_,
                        "frames: %lu in place, %lu pinned and uploaded, %lu copied on the device, "
                        "%lu copied by the host, %lu downloaded",
                        frames_[Route::in_place], frames_[Route::pinned],
                        frames_[Route::copied_on_device], frames_[Route::copied], downloads_);
}

void RouteLog::note_arrival(GstPad* pad, const GstBuffer* buffer)
{
    if (!buffer || gst_debug_category_get_threshold(category_of(element_)) < GST_LEVEL_INFO)
        return;
    if (arrivals_.size() == most_arrivals)
        arrivals_.pop_front();
    arrivals_.push_back({buffer, GST_PAD_NAME(pad)});
}

void RouteLog::note_import(const GstBuffer* buffer, const Imported& imported)
{
    const auto arrival = std::ranges::find(arrivals_, buffer, &Arrival::buffer);
    if (arrival == arrivals_.end())
        return;
    ++frames_[imported.route];
    const std::string line = arrival->pad + ": " + imported.kind->about.name + " " +
                             name_of(imported.route) + ", because " + imported.reason;
    if (std::exchange(last_lines_[arrival->pad], line) != line)
        GST_CAT_DEBUG_OBJECT(category_of(element_), element_, "%s", line.c_str());
    std::erase_if(arrivals_, [&](const Arrival& other) { return other.buffer == buffer; });
}

} // namespace ocl
