#include "element/messages.hpp"

#include "base/handles.hpp"

#include <atomic>
#include <mutex>

namespace ocl {
namespace {

std::pair<GQuark, int> domain_and_code(Error::Kind kind)
{
    switch (kind) {
    case Error::Kind::no_device:
        return {GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_NOT_FOUND};
    case Error::Kind::build:
        return {GST_LIBRARY_ERROR, GST_LIBRARY_ERROR_FAILED};
    case Error::Kind::settings:
        return {GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_SETTINGS};
    case Error::Kind::format:
    case Error::Kind::bad_frame:
        return {GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT};
    default:
        return {GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_FAILED};
    }
}

/// A failed context stops every element on it. One of them reports it for its pipeline, and the
/// others wait until it has.
struct ErrorReporter {
    std::recursive_timed_mutex turn;
    std::atomic<unsigned> last_error = 0;

    static ErrorReporter& of(GstObject* pipeline)
    {
        static std::mutex mutex;
        const std::scoped_lock lock(mutex);
        if (!g_object_get_data(G_OBJECT(pipeline), "ocl-error-reporter"))
            g_object_set_data_full(G_OBJECT(pipeline), "ocl-error-reporter", new ErrorReporter,
                                   [](gpointer own) { delete static_cast<ErrorReporter*>(own); });
        return *static_cast<ErrorReporter*>(
            g_object_get_data(G_OBJECT(pipeline), "ocl-error-reporter"));
    }
};

void post_as(GstMessageType type, GstElement* element, const Error& error)
{
    const auto [domain, code] = domain_and_code(error.kind);
    gst_element_message_full(element, type, domain, code, g_utf8_make_valid(error.what(), -1),
                             g_utf8_make_valid(error.detail.c_str(), -1), error.place.file,
                             error.place.function, error.place.line);
}

} // namespace

void post(GstElement* element, const Error& error)
{
    const Owned<GstObject> pipeline = pipeline_of(element);
    ErrorReporter& reporter = ErrorReporter::of(pipeline.get());
    const std::unique_lock turn(reporter.turn, longest_wait_for_post);
    if (reporter.last_error.exchange(error.id) == error.id)
        return;
    post_as(error.kind == Error::Kind::bad_frame ? GST_MESSAGE_WARNING : GST_MESSAGE_ERROR, element,
            error);
}

void warn(GstElement* element, const Error& error) { post_as(GST_MESSAGE_WARNING, element, error); }

} // namespace ocl
