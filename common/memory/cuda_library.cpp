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

std::optional<Library> load()
{
    // Neither is ever closed, since GStreamer's registers types.
    void* gstreamer = dlopen("libgstcuda-1.0.so.0", RTLD_NOW);
    void* driver = dlopen("libcuda.so.1", RTLD_NOW);
    Library found{};
#define RESOLVE(module, name) resolve(module, #name, found.name)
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
        RESOLVE(gstreamer, gst_buffer_pool_config_set_cuda_alloc_method) &&
        RESOLVE(driver, cuInit) && RESOLVE(driver, cuDeviceGetCount) &&
        RESOLVE(driver, cuDeviceGetUuid) && RESOLVE(driver, cuDeviceGetAttribute) &&
        RESOLVE(driver, cuMemcpyDtoDAsync_v2) && RESOLVE(driver, cuStreamSynchronize) &&
        RESOLVE(driver, cuCtxSynchronize);
#undef RESOLVE
    if (is_whole && found.gst_cuda_load_library() && found.cuInit(0) == 0)
        return found;
    return std::nullopt;
}

const std::optional<Library>& loaded()
{
    static const std::optional<Library> once = load();
    return once;
}

std::optional<Device> match_device(const Context& context)
{
    Uuid own{};
    int count = 0;
    if (!can_import(context, HandleType::opaque_fd) ||
        clGetDeviceInfo(context.device().id, device_uuid, own.size(), own.data(), nullptr) !=
            CL_SUCCESS ||
        !loaded() || library().cuDeviceGetCount(&count) != 0)
        return std::nullopt;
    for (int index = 0; index < count; ++index) {
        Uuid other{};
        int can_export = 0;
        library().cuDeviceGetUuid(other.data(), index);
        library().cuDeviceGetAttribute(&can_export, exports_descriptors, index);
        if (other == own && can_export)
            return Device{guint(index), count == 1};
    }
    GST_INFO("CUDA memory is off, since %s is no CUDA device that can export memory.",
             context.device().name.c_str());
    return std::nullopt;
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

const Library& library() { return *loaded(); }

std::optional<Device> device_of(const Context& context)
{
    static std::mutex mutex;
    static std::map<DeviceId, std::optional<Device>> known;
    const std::scoped_lock lock(mutex);
    const auto [entry, is_new] = known.try_emplace(context.device().id);
    if (is_new)
        entry->second = match_device(context);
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
