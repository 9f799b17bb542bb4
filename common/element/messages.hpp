// Turns exceptions into bus messages. Thread-safe.
#pragma once

#include "base/log.hpp"
#include "device/error.hpp"

#include <chrono>

namespace ocl {

/// How long a thread waits for another to post the same failure. The application's bus handler may
/// in turn be waiting for that thread.
constexpr std::chrono::seconds longest_wait_for_post{2};

/// Posts an error, or for a damaged frame a warning.
void post(GstElement* element, const Error& error);

/// Posts it as a warning, whatever its kind.
void warn(GstElement* element, const Error& error);

/// Runs the body of a C entry point. If it throws, posts that on the bus and returns `failure`.
template <class Result, class Body>
Result guarded(GstElement* element, Result failure, Body&& body) noexcept
{
    try {
        return body();
    } catch (...) {
        post(element, current_error());
        return failure;
    }
}

} // namespace ocl
