// Debug categories. Thread-safe.
#pragma once

#include <gst/gst.h>

namespace ocl {

GstDebugCategory* log_category();    // "ocl": devices, programs and memory.
GstDebugCategory* timing_category(); // "ocltiming"

/// The category that is named after the element's type, such as "oclsobel".
GstDebugCategory* category_of(GstElement* element);

/// Makes that category, as the type is registered.
void add_category(GType element_type, const char* name, const char* description);

} // namespace ocl

#define GST_CAT_DEFAULT ocl::log_category()
