// The mock's libcuda.so.1, which is also an OpenCL layer. See mock.hpp.
#include "../layer.hpp"
#include "mock.hpp"

#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <map>
#include <mutex>
#include <span>
#include <string_view>
#include <thread>
#include <vector>

using test::driver;

namespace {

constexpr cl_uint opaque_fd = 0x2060;
constexpr cl_device_info import_handle_types = 0x204F;
constexpr cl_device_info device_uuid = 0x106A;

test::cuda::Gpu gpu;

std::mutex stream_mutex;
std::map<void*, std::vector<std::function<void()>>> streams;

struct Import {
    std::span<std::byte> bytes;
    int descriptor;
};

std::mutex import_mutex;
std::map<cl_mem, Import> imports;

std::array<char, 16> uuid_of(int device) { return {'G', 'P', 'U', char(device)}; }

cl_int device_info(cl_device_id device, cl_device_info name, size_t size, void* value, size_t* used)
{
    const auto answer = [&](const auto& own) {
        if (used)
            *used = sizeof own;
        if (value)
            std::memcpy(value, &own, std::min(size, sizeof own));
        return CL_SUCCESS;
    };
    if (name == import_handle_types)
        return answer(opaque_fd);
    if (name == device_uuid)
        return answer(uuid_of(gpu.opencl_device));
    return driver.clGetDeviceInfo(device, name, size, value, used);
}

void forget_import(cl_mem buffer, void* /*data*/)
{
    const std::scoped_lock lock(import_mutex);
    const auto [bytes, descriptor] = imports.extract(buffer).mapped();
    if (close(descriptor) != 0)
        std::abort(); // Someone else has closed what was the driver's.
    munmap(bytes.data(), bytes.size());
    --gpu.imports;
}

/// Like NVIDIA's driver, it needs the allocation's whole size, and takes over the descriptor.
cl_mem import(cl_context context, const cl_mem_properties* properties, cl_mem_flags flags,
              size_t size, void* /*host*/, cl_int* status)
{
    struct stat file {};
    if (gpu.refuses_imports || properties[0] != opaque_fd ||
        fstat(int(properties[1]), &file) != 0 || size_t(file.st_size) != size) {
        if (status)
            *status = CL_INVALID_PROPERTY;
        return nullptr;
    }
    cl_mem buffer = driver.clCreateBuffer(context, flags, size, nullptr, status);
    void* bytes = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, int(properties[1]), 0);
    driver.clSetMemObjectDestructorCallback(buffer, forget_import, nullptr);
    const std::scoped_lock lock(import_mutex);
    imports[buffer] = {{static_cast<std::byte*>(bytes), size}, int(properties[1])};
    ++gpu.imports;
    return buffer;
}

/// Each starts late, which shows up a buffer that is passed on or given back too early.
template <bool acquires>
cl_int hand_over(cl_command_queue queue, cl_uint count, const cl_mem* buffers, cl_uint wait_count,
                 const cl_event* waits, cl_event* event)
{
    const auto dawdle = [](void*) { std::this_thread::sleep_for(std::chrono::microseconds(500)); };
    driver.clEnqueueNativeKernel(queue, dawdle, nullptr, 0, 0, nullptr, nullptr, wait_count, waits,
                                 nullptr);
    for (cl_mem buffer : std::span(buffers, count)) {
        std::unique_lock lock(import_mutex);
        const std::span<std::byte> bytes = imports.at(buffer).bytes;
        lock.unlock();
        const auto transfer = [&](auto call) {
            return call(queue, buffer, CL_FALSE, 0, bytes.size(), bytes.data(), wait_count, waits,
                        event);
        };
        if (const cl_int status = acquires ? transfer(driver.clEnqueueWriteBuffer)
                                           : transfer(driver.clEnqueueReadBuffer))
            return status;
    }
    return CL_SUCCESS;
}

void* extension_function(cl_platform_id platform, const char* name)
{
    if (std::string_view(name) == "clEnqueueAcquireExternalMemObjectsKHR")
        return reinterpret_cast<void*>(hand_over<true>);
    if (std::string_view(name) == "clEnqueueReleaseExternalMemObjectsKHR")
        return reinterpret_cast<void*>(hand_over<false>);
    return driver.clGetExtensionFunctionAddressForPlatform(platform, name);
}

void finish(std::vector<std::function<void()>>& stream)
{
    for (const auto& work : stream)
        work();
    stream.clear();
}

} // namespace

extern "C" {

test::cuda::Gpu* mock_gpu() { return &gpu; }

void mock_enqueue(void* stream, std::function<void()> work)
{
    const std::scoped_lock lock(stream_mutex);
    streams[stream].push_back(std::move(work));
}

int cuStreamSynchronize(void* stream)
{
    const std::scoped_lock lock(stream_mutex);
    finish(streams[stream]);
    return 0;
}

int cuCtxSynchronize()
{
    const std::scoped_lock lock(stream_mutex);
    for (auto& [handle, stream] : streams)
        finish(stream);
    return 0;
}

int cuMemcpyDtoDAsync_v2(void* target, const void* source, size_t size, void* stream)
{
    mock_enqueue(stream, [=] { std::memcpy(target, source, size); });
    return 0;
}

int cuInit(unsigned /*flags*/) { return 0; }

int cuDeviceGetCount(int* count)
{
    *count = gpu.devices;
    return 0;
}

int cuDeviceGetUuid(std::array<char, 16>* uuid, int device)
{
    *uuid = uuid_of(device);
    return 0;
}

int cuDeviceGetAttribute(int* value, int /*attribute*/, int /*device*/)
{
    *value = 1;
    return 0;
}

int cuCtxPushCurrent_v2(void* context) { return context == &gpu ? 0 : 1; }
int cuCtxPopCurrent_v2(void** /*popped*/) { return 0; }
int cuDevicePrimaryCtxRelease_v2(int /*device*/) { return 0; }

int cuDevicePrimaryCtxRetain(void** context, int /*device*/)
{
    *context = &gpu;
    return 0;
}

int cuMemGetAllocationGranularity(size_t* bytes, const void* /*properties*/, int /*option*/)
{
    *bytes = 4096;
    return 0;
}

// A handle is the descriptor of a file in memory.
int cuMemCreate(uint64_t* handle, size_t size, const void* /*properties*/, uint64_t /*flags*/)
{
    ++gpu.allocations;
    *handle = memfd_create("mock-cuda", MFD_CLOEXEC);
    return ftruncate(int(*handle), off_t(size));
}

int cuMemRelease(uint64_t handle)
{
    --gpu.allocations;
    return close(int(handle));
}

int cuMemExportToShareableHandle(int* descriptor, uint64_t handle, int /*type*/, uint64_t /*flags*/)
{
    *descriptor = dup(int(handle));
    return 0;
}

int cuMemAddressReserve(void** address, size_t size, size_t /*alignment*/, void* wanted,
                        uint64_t /*flags*/)
{
    *address = mmap(wanted, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return 0;
}

int cuMemMap(void* address, size_t size, size_t offset, uint64_t handle, uint64_t /*flags*/)
{
    return int(mmap(address, size, PROT_NONE, MAP_SHARED | MAP_FIXED, int(handle), off_t(offset)) !=
               address);
}

int cuMemSetAccess(void* address, size_t size, const void* /*access*/, size_t /*count*/)
{
    return mprotect(address, size, PROT_READ | PROT_WRITE);
}

int cuMemUnmap(void* address, size_t size) { return mprotect(address, size, PROT_NONE); }
int cuMemAddressFree(void* address, size_t size) { return munmap(address, size); }

} // extern "C"

void test::install_hooks()
{
    layer.clGetDeviceInfo = device_info;
    layer.clCreateBufferWithProperties = import;
    layer.clGetExtensionFunctionAddressForPlatform = extension_function;
}
