#include "memory/cuda_library.hpp"

#include "base/log.hpp"
#include "base/peers.hpp"
#include "device/external.hpp"

#include <dlfcn.h>

#include <map>

namespace ocl::cuda {
namespace {

constexpr cl_device_info device_uuid = 0x106A; // Of cl_khr_device_uuid.
constexpr int exports_descriptors =
    103; // CU_DEVICE_ATTRIBUTE_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR_SUPPORTED

using Uuid = std::array<unsigned char, 16>;

template <class Function> bool resolve(void* module, const char* name, Function& function)
{
    function = module ? reinterpret_cast<Function>(dlsym(module, name)) : nullptr;
    if (!function)
        GST_INFO("CUDA memory is off, since %s is missing. It needs GStreamer 1.24 or later, with "
                 "nvcodec, and NVIDIA's driver.",
                 name);
    return function != nullptr;
}

#define RESOLVE(module, name) resolve(module, #name, found.name)

std::optional<Driver> load_driver()
{
    void* driver = dlopen("libcuda.so.1", RTLD_NOW);
    Driver found{};
    const bool is_whole =
        RESOLVE(driver, cuInit) && RESOLVE(driver, cuDeviceGetCount) &&
        RESOLVE(driver, cuDeviceGetUuid) && RESOLVE(driver, cuDeviceGetAttribute) &&
        RESOLVE(driver, cuMemcpyDtoDAsync_v2) && RESOLVE(driver, cuStreamSynchronize) &&
        RESOLVE(driver, cuCtxSynchronize) && RESOLVE(driver, cuCtxPushCurrent_v2) &&
        RESOLVE(driver, cuCtxPopCurrent_v2) && RESOLVE(driver, cuDevicePrimaryCtxRetain) &&
        RESOLVE(driver, cuDevicePrimaryCtxRelease_v2) &&
        RESOLVE(driver, cuMemGetAllocationGranularity) && RESOLVE(driver, cuMemCreate) &&
        RESOLVE(driver, cuMemRelease) && RESOLVE(driver, cuMemExportToShareableHandle) &&
        RESOLVE(driver, cuMemAddressReserve) && RESOLVE(driver, cuMemAddressFree) &&
        RESOLVE(driver, cuMemMap) && RESOLVE(driver, cuMemUnmap) && RESOLVE(driver, cuMemSetAccess);
    return is_whole && found.cuInit(0) == 0 ? std::optional(found) : std::nullopt;
}

const std::optional<Driver>& loaded_driver()
{
    static const std::optional<Driver> once = load_driver();
    return once;
}

std::optional<Library> load()
{
    // It is never closed, since it registers types.
    void* gstreamer = dlopen("libgstcuda-1.0.so.0", RTLD_NOW);
    Library found{};
    const bool is_whole =
        RESOLVE(gstreamer, gst_cuda_memory_export) && RESOLVE(gstreamer, gst_cuda_load_library) &&
        RESOLVE(gstreamer, gst_cuda_context_new) && RESOLVE(gstreamer, gst_cuda_context_push) &&
        RESOLVE(gstreamer, gst_cuda_context_pop) &&
        RESOLVE(gstreamer, gst_context_new_cuda_context) &&
        RESOLVE(gstreamer, gst_cuda_stream_new) && RESOLVE(gstreamer, gst_cuda_stream_get_handle) &&
        RESOLVE(gstreamer, gst_cuda_memory_get_stream) &&
        RESOLVE(gstreamer, gst_cuda_memory_sync) && RESOLVE(gstreamer, gst_cuda_buffer_pool_new) &&
        RESOLVE(gstreamer, gst_buffer_pool_config_get_cuda_stream) &&
        RESOLVE(gstreamer, gst_buffer_pool_config_set_cuda_stream) &&
        RESOLVE(gstreamer, gst_buffer_pool_config_set_cuda_alloc_method);
    if (!is_whole || !found.gst_cuda_load_library() || !loaded_driver())
        return std::nullopt;
    static_cast<Driver&>(found) = driver();
    return found;
}

#undef RESOLVE

const std::optional<Library>& loaded()
{
    static const std::optional<Library> once = load();
    return once;
}

Owned<GstObject> context_in(const Owned<GstContext>& shared)
{
    const GValue* value =
        shared ? gst_structure_get_value(gst_context_get_structure(shared.get()), context_type)
               : nullptr;
    return Owned<GstObject>(value && G_VALUE_HOLDS_OBJECT(value)
                                ? static_cast<GstObject*>(g_value_dup_object(value))
                                : nullptr);
}

} // namespace

const Driver& driver() { return *loaded_driver(); }
const Library& library() { return *loaded(); }

std::optional<Device> driver_device_of(const Context& context)
{
    Uuid own{};
    int count = 0;
    if (!can_import(context, HandleType::opaque_fd) ||
        clGetDeviceInfo(context.device().id, device_uuid, own.size(), own.data(), nullptr) !=
            CL_SUCCESS ||
        !loaded_driver() || driver().cuDeviceGetCount(&count) != 0)
        return std::nullopt;
    for (int index = 0; index < count; ++index) {
        Uuid other{};
        int can_export = 0;
        driver().cuDeviceGetUuid(other.data(), index);
        driver().cuDeviceGetAttribute(&can_export, exports_descriptors, index);
        if (other == own && can_export)
            return Device{guint(index), count == 1};
    }
    GST_INFO("CUDA memory is off, since %s is no CUDA device that can export memory.",
             context.device().name.c_str());
    return std::nullopt;
}

std::optional<Device> device_of(const Context& context)
{
    static std::mutex mutex;
    static std::map<DeviceId, std::optional<Device>> known;
    const std::scoped_lock lock(mutex);
    const auto [entry, is_new] = known.try_emplace(context.device().id);
    if (is_new && can_import(context, HandleType::opaque_fd) && loaded())
        entry->second = driver_device_of(context);
    return entry->second;
}

guint device_index(GstObject* context)
{
    guint index = 0;
    g_object_get(context, "cuda-device-id", &index, nullptr);
    return index;
}

Owned<GstObject> context_beside(GstElement* element, GstPadDirection direction)
{
    return context_in(context_from_peers(element, direction, context_type));
}

Owned<GstObject> find_context(GstElement* element, GstPadDirection first, guint device)
{
    const auto serves = [&](const Owned<GstObject>& context) {
        return context && device_index(context.get()) == device;
    };
    for (const GstPadDirection direction :
         {first, first == GST_PAD_SRC ? GST_PAD_SINK : GST_PAD_SRC})
        if (Owned<GstObject> context = context_beside(element, direction); serves(context))
            return context;

    gst_element_post_message(element,
                             gst_message_new_need_context(GST_OBJECT(element), context_type));
    Owned<GstObject> context =
        context_in(Owned<GstContext>(gst_element_get_context(element, context_type)));
    if (serves(context))
        return context;

    context.reset(library().gst_cuda_context_new(device));
    if (context) {
        GstContext* shared = library().gst_context_new_cuda_context(context.get());
        gst_element_set_context(element, shared);
        gst_element_post_message(element,
                                 gst_message_new_have_context(GST_OBJECT(element), shared));
    }
    return context;
}

} // namespace ocl::cuda
