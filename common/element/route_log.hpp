// Says in an element's log how each input reaches the kernels, whenever that changes, and at the
// end how many frames were transferred. For the streaming thread.
#pragma once

#include "memory/import.hpp"

#include <deque>

namespace ocl {

class RouteLog {
public:
    explicit RouteLog(GstElement* element) : element_(element) {}
    RouteLog(const RouteLog&) = delete;
    RouteLog& operator=(const RouteLog&) = delete;
    ~RouteLog();

    /// Only the first import of such a buffer counts. An element also imports its own copies.
    void note_arrival(GstPad* pad, const GstBuffer* buffer);

    void note_import(const GstBuffer* buffer, const Imported& imported);
    void note_download() { ++downloads_; }

private:
    struct Arrival {
        const GstBuffer* buffer;
        std::string pad;
    };

    GstElement* element_;
    std::deque<Arrival> arrivals_;
    std::map<std::string, std::string> last_lines_; // By pad.
    std::map<Route, unsigned long> frames_;
    unsigned long downloads_ = 0;
};

} // namespace ocl
