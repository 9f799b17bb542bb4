// The times in events and queries, across an element that plays its input faster or slower.
#pragma once

#include "base/handles.hpp"
#include "element/timing.hpp"

namespace ocl {

/// Segments, gaps, seeks and QoS reports with their times multiplied. Others are returned as given.
Owned<GstEvent> time_scaled(Owned<GstEvent> event, double factor);

/// The same for the answer to a position, duration or seeking query.
void scale_times(GstQuery* query, double factor);

} // namespace ocl
