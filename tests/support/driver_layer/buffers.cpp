// How the imitated drivers treat host pointers and maps, and what they forbid.
#include "driver_layer.hpp"

#include <algorithm>
#include <cstring>
#include <functional>
#include <map>
#include <tuple>

namespace test {
namespace {

/// It is never destroyed, since the driver's threads may still release buffers at exit.
struct Records {
    std::mutex mutex;
    std::map<cl_mem, std::unique_ptr<BufferRecord>> buffers;
    std::map<cl_kernel, std::map<cl_uint, cl_mem>> arguments;
}& records = *new Records;

cl_mem create_buffer(cl_context context, cl_mem_flags flags, size_t size, void* host,
                     cl_int* status)
{
    const bool is_aligned = (reinterpret_cast<std::uintptr_t>(host) | size) % 64 == 0;
    if ((flags & CL_MEM_USE_HOST_PTR) && !(imitates("intel") && is_aligned)) {
        flags ^= CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR;
        imitation.copied_bytes += long(size);
    }
    cl_mem buffer = driver.clCreateBuffer(context, flags, size, host, status);
    if (buffer)
        add_record(buffer);
    return buffer;
}

void* map_buffer(cl_command_queue queue, cl_mem buffer, cl_bool blocks, cl_map_flags flags,
                 size_t offset, size_t size, cl_uint count, const cl_event* waits, cl_event* event,
                 cl_int* status)
{
    BufferRecord& record = *find_record(buffer);
    BufferRecord::Map map{nullptr, offset, flags != CL_MAP_READ, nullptr};
    std::unique_lock lock(record.mutex);
    demand(!record.is_for_kernels_only, "Arm's imports cannot be mapped");
    demand(record.maps.empty() || !(map.writes || record.maps.front().writes),
           "a map for writing may not overlap another");
    lock.unlock();

    if (imitates("intel")) {
        map.address = driver.clEnqueueMapBuffer(queue, buffer, blocks, flags, offset, size, count,
                                                waits, event, status);
    } else {
        map.shadow = std::make_shared<std::vector<unsigned char>>(size, 0xA5);
        map.address = map.shadow->data();
        const cl_int result = driver.clEnqueueReadBuffer(queue, buffer, blocks, offset, size,
                                                         map.address, count, waits, event);
        if (status)
            *status = result;
    }
    lock.lock();
    return record.maps.emplace_back(std::move(map)).address;
}

/// Fills the shadow with junk once `event` has passed. Until then this keeps it alive.
void poison_after(cl_event event, BufferRecord::Bytes shadow)
{
    const auto poison = [](cl_event, cl_int, void* data) {
        const std::unique_ptr<BufferRecord::Bytes> bytes(static_cast<BufferRecord::Bytes*>(data));
        std::ranges::fill(**bytes, 0xA5);
    };
    driver.clSetEventCallback(event, CL_COMPLETE, poison,
                              new BufferRecord::Bytes(std::move(shadow)));
}

cl_int unmap_buffer(cl_command_queue queue, cl_mem buffer, void* address, cl_uint count,
                    const cl_event* waits, cl_event* event)
{
    BufferRecord& record = *find_record(buffer);
    std::unique_lock lock(record.mutex);
    const auto found = std::ranges::find(record.maps, address, &BufferRecord::Map::address);
    demand(found != record.maps.end(), "only a mapped address can be unmapped");
    const BufferRecord::Map map = *found;
    record.maps.erase(found);
    record.last_shadow = map.shadow;
    lock.unlock();
    if (!map.shadow)
        return driver.clEnqueueUnmapMemObject(queue, buffer, address, count, waits, event);

    cl_event done = nullptr;
    const cl_int status =
        map.writes ? driver.clEnqueueWriteBuffer(queue, buffer, CL_FALSE, map.offset,
                                                 map.shadow->size(), address, count, waits, &done)
                   : driver.clEnqueueMarkerWithWaitList(queue, count, waits, &done);
    if (status != CL_SUCCESS)
        return status;
    poison_after(done, map.shadow);
    if (event)
        *event = done;
    return event ? CL_SUCCESS : driver.clReleaseEvent(done);
}

/// Checks one buffer of a command, and says whether the driver accepts it.
bool may_use(cl_mem buffer, bool by_kernel)
{
    BufferRecord* record = find_record(buffer);
    if (!record)
        return true;
    const std::scoped_lock lock(record->mutex);
    demand(std::ranges::none_of(record->maps, &BufferRecord::Map::writes),
           "the device may not use a buffer that is mapped for writing");
    demand(!record->needs_acquiring || record->acquisitions > 0,
           "an import must be acquired before it is used");
    return by_kernel || !record->is_for_kernels_only;
}

/// A command other than a kernel or a map.
template <auto call, class = std::remove_reference_t<decltype(driver.*call)>> struct Command;

template <auto call, class... Arguments> struct Command<call, cl_int (*)(Arguments...)> {
    template <class T> static bool accepts(T argument)
    {
        if constexpr (std::is_same_v<T, cl_mem>)
            return may_use(argument, false);
        return true;
    }

    static cl_int checked(Arguments... arguments)
    {
        return (accepts(arguments) && ...) ? (driver.*call)(arguments...) : CL_INVALID_OPERATION;
    }

    static cl_int transfer(Arguments... arguments)
    {
        imitation.copied_bytes += long(std::get<4>(std::tuple(arguments...)));
        return checked(arguments...);
    }
};

template <auto... calls> void check_commands() { ((layer.*calls = Command<calls>::checked), ...); }

void hook_kernels()
{
    layer.clCreateKernel = [](cl_program program, const char* name, cl_int* status) {
        cl_kernel kernel = driver.clCreateKernel(program, name, status);
        const std::scoped_lock lock(records.mutex);
        records.arguments.erase(kernel);
        return kernel;
    };
    layer.clSetKernelArg = [](cl_kernel kernel, cl_uint index, size_t size, const void* value) {
        cl_mem buffer = nullptr;
        if (value && size == sizeof(cl_mem))
            std::memcpy(&buffer, value, size);
        const std::scoped_lock lock(records.mutex);
        records.arguments[kernel][index] = buffer;
        return driver.clSetKernelArg(kernel, index, size, value);
    };
    layer.clEnqueueNDRangeKernel = [](cl_command_queue queue, cl_kernel kernel, cl_uint axes,
                                      const size_t* offset, const size_t* items,
                                      const size_t* group, cl_uint count, const cl_event* waits,
                                      cl_event* event) {
        std::unique_lock lock(records.mutex);
        const std::map<cl_uint, cl_mem> arguments = records.arguments[kernel];
        lock.unlock();
        for (const auto& [index, buffer] : arguments)
            may_use(buffer, true);
        if (imitates("idle"))
            return driver.clEnqueueMarkerWithWaitList(queue, count, waits, event);
        return driver.clEnqueueNDRangeKernel(queue, kernel, axes, offset, items, group, count,
                                             waits, event);
    };
}

} // namespace

BufferRecord& add_record(cl_mem buffer)
{
    const auto forget = [](cl_mem gone, void*) {
        const std::scoped_lock lock(records.mutex);
        records.buffers.erase(gone);
    };
    driver.clSetMemObjectDestructorCallback(buffer, forget, nullptr);
    const std::scoped_lock lock(records.mutex);
    return *(records.buffers[buffer] = std::make_unique<BufferRecord>());
}

BufferRecord* find_record(cl_mem buffer)
{
    const std::scoped_lock lock(records.mutex);
    const auto found = records.buffers.find(buffer);
    return found == records.buffers.end() ? nullptr : found->second.get();
}

void hook_buffers()
{
    layer.clCreateBuffer = create_buffer;
    layer.clEnqueueMapBuffer = map_buffer;
    layer.clEnqueueUnmapMemObject = unmap_buffer;
    layer.clEnqueueReadBuffer = Command<&Table::clEnqueueReadBuffer>::transfer;
    layer.clEnqueueWriteBuffer = Command<&Table::clEnqueueWriteBuffer>::transfer;
    check_commands<&Table::clEnqueueFillBuffer, &Table::clEnqueueCopyBuffer,
                   &Table::clEnqueueCopyBufferRect, &Table::clEnqueueCopyBufferToImage,
                   &Table::clEnqueueCopyImageToBuffer>();
    hook_kernels();
}

} // namespace test
