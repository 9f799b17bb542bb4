// An OpenCL layer for tests, loaded through OPENCL_LAYERS. See faults.hpp.
#include "faults.hpp"
#include "layer.hpp"

#include <algorithm>
#include <cstring>
#include <mutex>
#include <random>
#include <thread>
#include <tuple>
#include <vector>

using namespace test;

namespace {

Faults faults;

std::unique_lock<std::recursive_mutex> take_turn()
{
    static std::recursive_mutex mutex;
    return faults.takes_turns ? std::unique_lock(mutex) : std::unique_lock<std::recursive_mutex>();
}

/// Gives a command one more event to wait for, which another thread completes a little later.
void delay(cl_command_queue queue, cl_uint& count, const cl_event*& waits,
           std::vector<cl_event>& longer)
{
    cl_context context = nullptr;
    driver.clGetCommandQueueInfo(queue, CL_QUEUE_CONTEXT, sizeof(cl_context), &context, nullptr);
    longer.assign(waits, waits + count++);
    longer.push_back(driver.clCreateUserEvent(context, nullptr));
    waits = longer.data();
}

void open_later(cl_event gate)
{
    driver.clRetainEvent(gate);
    thread_local std::minstd_rand random;
    std::thread([gate, pause = std::chrono::microseconds(random() % 2000)] {
        std::this_thread::sleep_for(pause);
        driver.clSetUserEventStatus(gate, CL_COMPLETE);
        driver.clReleaseEvent(gate);
    }).detach();
}

template <auto call, class = std::remove_reference_t<decltype(driver.*call)>> struct Hook;

template <auto call, class Result, class... Arguments> struct Hook<call, Result (*)(Arguments...)> {
    static constexpr std::size_t last = sizeof...(Arguments) - 1;
    using Last = std::tuple_element_t<last, std::tuple<Arguments...>>;

    static Result fallible(Arguments... arguments)
    {
        const auto turn = take_turn();
        std::tuple values(arguments...);
        const bool fails = faults.calls++ == faults.failing_call;
        if constexpr (std::is_pointer_v<Result>) {
            if (fails && std::get<last>(values))
                *std::get<last>(values) = CL_OUT_OF_RESOURCES;
            Result made = fails ? nullptr : (driver.*call)(arguments...);
            faults.references += made && !std::is_same_v<Result, void*>;
            return made;
        } else if (fails) {
            return CL_OUT_OF_RESOURCES;
        } else if constexpr (std::is_same_v<Last, cl_event*>) {
            std::vector<cl_event> waits;
            if (faults.delays)
                delay(std::get<0>(values), std::get<last - 2>(values), std::get<last - 1>(values),
                      waits);
            if (!waits.empty())
                open_later(waits.back());
            const cl_int status = std::apply(driver.*call, values);
            if (!waits.empty())
                driver.clReleaseEvent(waits.back());
            faults.references += status == CL_SUCCESS && std::get<last>(values);
            return status;
        } else {
            return (driver.*call)(arguments...);
        }
    }

    template <int change> static Result counted(Arguments... arguments)
    {
        const auto turn = take_turn();
        faults.references += change;
        return (driver.*call)(arguments...);
    }
};

template <auto... calls> void make_fallible() { ((layer.*calls = Hook<calls>::fallible), ...); }

template <int change, auto... calls> void count()
{
    ((layer.*calls = Hook<calls>::template counted<change>), ...);
}

cl_mem create_buffer(cl_context context, cl_mem_flags flags, size_t size, void* host,
                     cl_int* status)
{
    const bool is_blank = !(flags & (CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR));
    std::vector<unsigned char> junk(faults.poisons && is_blank ? size : 0, 0xFF);
    if (!junk.empty() && host) {
        std::memcpy(host, junk.data(), size);
    } else if (!junk.empty()) {
        flags |= CL_MEM_COPY_HOST_PTR;
        host = junk.data();
    }
    return Hook<&Table::clCreateBuffer>::fallible(context, flags, size, host, status);
}

void limit(void* value, unsigned long most)
{
    if (value && faults.is_small)
        *static_cast<unsigned long*>(value) = std::min(*static_cast<unsigned long*>(value), most);
}

void add_limits()
{
    layer.clGetDeviceInfo = [](cl_device_id device, cl_device_info name, size_t size, void* value,
                               size_t* used) {
        const cl_int status =
            Hook<&Table::clGetDeviceInfo>::fallible(device, name, size, value, used);
        if (name == CL_DEVICE_LOCAL_MEM_SIZE)
            limit(value, test::small_local_memory);
        if (name == CL_DEVICE_MAX_MEM_ALLOC_SIZE)
            limit(value, test::small_buffer);
        if (name == CL_DEVICE_GLOBAL_MEM_SIZE)
            limit(value, test::small_memory);
        return status;
    };
    layer.clGetKernelWorkGroupInfo = [](cl_kernel kernel, cl_device_id device,
                                        cl_kernel_work_group_info name, size_t size, void* value,
                                        size_t* used) {
        const cl_int status = Hook<&Table::clGetKernelWorkGroupInfo>::fallible(kernel, device, name,
                                                                               size, value, used);
        if (name == CL_KERNEL_WORK_GROUP_SIZE)
            limit(value, test::small_group);
        return status;
    };
    // OpenCL promises only four-channel images.
    layer.clGetSupportedImageFormats = [](cl_context context, cl_mem_flags flags,
                                          cl_mem_object_type type, cl_uint room,
                                          cl_image_format* formats, cl_uint* found) {
        const cl_int status = Hook<&Table::clGetSupportedImageFormats>::fallible(
            context, flags, type, room, formats, found);
        for (cl_uint index = 0; faults.is_small && index < room; ++index)
            formats[index].image_channel_order = CL_RGBA;
        return status;
    };
    layer.clEnqueueNDRangeKernel = [](cl_command_queue queue, cl_kernel kernel, cl_uint axes,
                                      const size_t* offset, const size_t* items,
                                      const size_t* group, cl_uint count, const cl_event* waits,
                                      cl_event* event) {
        cl_ulong local_memory = 0;
        driver.clGetKernelWorkGroupInfo(kernel, nullptr, CL_KERNEL_LOCAL_MEM_SIZE,
                                        sizeof local_memory, &local_memory, nullptr);
        if (faults.is_small && group && group[0] * (axes > 1 ? group[1] : 1) > test::small_group)
            return CL_INVALID_WORK_GROUP_SIZE;
        if (faults.is_small && local_memory > test::small_local_memory)
            return CL_OUT_OF_RESOURCES;
        return Hook<&Table::clEnqueueNDRangeKernel>::fallible(queue, kernel, axes, offset, items,
                                                              group, count, waits, event);
    };
}

void add_watches()
{
    layer.clCreateKernel = [](cl_program program, const char* name, cl_int* status) {
        ++faults.builds;
        return Hook<&Table::clCreateKernel>::fallible(program, name, status);
    };
    layer.clEnqueueMapBuffer = [](cl_command_queue queue, cl_mem buffer, cl_bool blocks,
                                  cl_map_flags flags, size_t offset, size_t size, cl_uint count,
                                  const cl_event* waits, cl_event* event, cl_int* status) {
        void* address = Hook<&Table::clEnqueueMapBuffer>::fallible(
            queue, buffer, blocks, flags, offset, size, count, waits, event, status);
        faults.references += address && event;
        return address;
    };
    layer.clFinish = [](cl_command_queue queue) {
        const auto turn = take_turn();
        ++faults.waits;
        return driver.clFinish(queue);
    };
    layer.clWaitForEvents = [](cl_uint count, const cl_event* events) {
        cl_int state = CL_QUEUED;
        driver.clGetEventInfo(events[0], CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state,
                              nullptr);
        ++(count == 1 && state == CL_COMPLETE ? faults.waits_after_the_end : faults.waits);
        const cl_int status = Hook<&Table::clWaitForEvents>::fallible(count, events);
        return faults.aborts ? CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST : status;
    };
    layer.clGetEventInfo = [](cl_event event, cl_event_info name, size_t size, void* value,
                              size_t* used) {
        const cl_int status =
            Hook<&Table::clGetEventInfo>::fallible(event, name, size, value, used);
        if (faults.aborts && name == CL_EVENT_COMMAND_EXECUTION_STATUS)
            *static_cast<cl_int*>(value) = CL_OUT_OF_RESOURCES;
        return status;
    };
}

} // namespace

extern "C" test::Faults* gst_ocl_test_faults() { return &faults; }

void test::install_hooks()
{
    make_fallible<&Table::clGetPlatformInfo, &Table::clGetDeviceIDs, &Table::clCreateContext,
                  &Table::clCreateCommandQueue, &Table::clEnqueueFillBuffer, &Table::clCreateImage,
                  &Table::clCreateProgramWithSource, &Table::clCreateProgramWithBinary,
                  &Table::clBuildProgram, &Table::clGetProgramInfo, &Table::clGetKernelInfo,
                  &Table::clGetKernelArgInfo, &Table::clSetKernelArg, &Table::clFlush,
                  &Table::clEnqueueReadBuffer, &Table::clEnqueueWriteBuffer,
                  &Table::clEnqueueCopyBuffer, &Table::clEnqueueCopyBufferRect,
                  &Table::clEnqueueFillImage, &Table::clEnqueueCopyImage,
                  &Table::clEnqueueCopyBufferToImage, &Table::clEnqueueCopyImageToBuffer,
                  &Table::clEnqueueUnmapMemObject, &Table::clEnqueueMarkerWithWaitList>();
    count<1, &Table::clRetainContext, &Table::clRetainCommandQueue, &Table::clRetainMemObject,
          &Table::clRetainProgram, &Table::clRetainKernel, &Table::clRetainEvent>();
    count<-1, &Table::clReleaseContext, &Table::clReleaseCommandQueue, &Table::clReleaseMemObject,
          &Table::clReleaseProgram, &Table::clReleaseKernel, &Table::clReleaseEvent>();
    add_limits();
    add_watches();
    layer.clCreateBuffer = create_buffer;
}
