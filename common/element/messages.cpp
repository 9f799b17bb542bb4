#include "element/messages.hpp"

#include "base/handles.hpp"

#include <atomic>
#include <mutex>
#include <thread>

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

bool is_going_to_pause(GstElement* pipeline)
{
    GST_OBJECT_LOCK(pipeline);
    const GstState target = GST_STATE_TARGET(pipeline);
    const GstState current = GST_STATE(pipeline);
    GST_OBJECT_UNLOCK(pipeline);
    return target == GST_STATE_PAUSED && current != GST_STATE_PLAYING;
}

/// gst-launch-1.0 sets PAUSED and then starts its main loop. It never ends if an error comes
/// between the two, so an error waits until a little after the state change has returned.
void wait_for_main_loop(GstElement* pipeline)
{
    using namespace std::chrono_literals;
    using Clock = std::chrono::steady_clock;
    const Clock::time_point limit =
        Clock::now() + std::chrono::milliseconds(longest_wait_for_post) / 2;
    Clock::time_point due = Clock::now() + 100ms;
    while (is_going_to_pause(pipeline) && Clock::now() < std::min(due, limit)) {
        if (GST_STATE_TRYLOCK(pipeline))
            GST_STATE_UNLOCK(pipeline);
        else
            due = Clock::now() + 100ms;
        std::this_thread::sleep_for(5ms);
    }
}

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
    if (error.kind == Error::Kind::bad_frame)
        return warn(element, error);
    wait_for_main_loop(GST_ELEMENT(pipeline.get()));
    post_as(GST_MESSAGE_ERROR, element, error);
}

void warn(GstElement* element, const Error& error) { post_as(GST_MESSAGE_WARNING, element, error); }

} // namespace ocl
