// A read map of some of a buffer's memories. It keeps the buffer out of its pool.
#pragma once

#include "base/handles.hpp"
#include "device/error.hpp"

#include <span>

namespace ocl {

class BufferMap {
public:
    BufferMap(GstBuffer* buffer, guint first, guint count) : buffer_(another_reference(buffer))
    {
        if (!gst_buffer_map_range(buffer, first, int(count), &map_, GST_MAP_READ))
            throw Error(Error::Kind::format, "A frame's memory cannot be read. Ask upstream for "
                                             "system memory, with `! video/x-raw !`.");
    }
    BufferMap(const BufferMap&) = delete;
    BufferMap& operator=(const BufferMap&) = delete;
    ~BufferMap() { gst_buffer_unmap(buffer_.get(), &map_); }

    std::span<std::byte> bytes() const
    {
        return {reinterpret_cast<std::byte*>(map_.data), map_.size};
    }

private:
    Owned<GstBuffer> buffer_;
    GstMapInfo map_{};
};

} // namespace ocl
