#include "memory/row_copy.hpp"

#include <gst/gst.h>

#include <algorithm>
#include <array>
#include <cstring>

namespace ocl {
namespace {

constexpr int most_parts = 8;
constexpr std::ptrdiff_t smallest_part = 1 << 20; // Waking a thread costs as much as 0.5 MiB.

void copy_part(void* part)
{
    const Rows& rows = *static_cast<const Rows*>(part);
    if (rows.from_stride == rows.bytes && rows.to_stride == rows.bytes) {
        std::memcpy(rows.to, rows.from, std::size_t(rows.bytes) * rows.count);
        return;
    }
    for (int row = 0; row < rows.count; ++row)
        std::memcpy(rows.to + row * rows.to_stride, rows.from + row * rows.from_stride, rows.bytes);
}

GstTaskPool* workers()
{
    static GstTaskPool* const pool = [] {
        GstTaskPool* made = gst_shared_task_pool_new();
        GST_OBJECT_FLAG_SET(made, GST_OBJECT_FLAG_MAY_BE_LEAKED);
        gst_shared_task_pool_set_max_threads(GST_SHARED_TASK_POOL(made), g_get_num_processors());
        gst_task_pool_prepare(made, nullptr);
        return made;
    }();
    return pool;
}

} // namespace

void copy_rows(const Rows& rows)
{
    static const int limit = std::clamp(int(g_get_num_processors()) / 2, 1, most_parts);
    const int count = int(std::clamp<std::ptrdiff_t>(
        std::ptrdiff_t{rows.bytes} * rows.count / smallest_part, 1, limit));

    std::array<Rows, most_parts> parts{};
    std::array<gpointer, most_parts> tasks{};
    for (int index = count - 1; index >= 0; --index) {
        const int first = rows.count * index / count;
        Rows& part = parts[index] = rows;
        part.from += first * rows.from_stride;
        part.to += first * rows.to_stride;
        part.count = rows.count * (index + 1) / count - first;
        if (index > 0)
            tasks[index] = gst_task_pool_push(workers(), copy_part, &part, nullptr);
        if (!tasks[index])
            copy_part(&part);
    }
    for (gpointer task : tasks)
        if (task)
            gst_task_pool_join(workers(), task);
}

} // namespace ocl
