#include "vision/regions.hpp"

#include "device/error.hpp"
#include "shared/parsing.hpp"

#include <dlfcn.h>

namespace ocl {
namespace {

/// The part of libgstanalytics that reads detections. It is looked up at run time, so that a build
/// for GStreamer 1.22 still hides them under a later version.
class Analytics {
public:
    template <class Add> void read(GstMeta* relations, const Add& add) const
    {
        gpointer position = nullptr;
        for (Handle detection{}; iterate_(relations, &position, detection_type_(), &detection);) {
            int x = 0;
            int y = 0;
            int width = 0;
            int height = 0;
            float confidence = 0;
            if (location_(&detection, &x, &y, &width, &height, &confidence))
                add(x, y, width, height, label_(&detection), int(detection.id));
        }
    }

private:
    struct Handle { // GstAnalyticsMtd.
        guint id;
        GstMeta* relations;
    };

    template <class Function> Function* find(const char* name) const
    {
        void* function = library_ ? dlsym(library_, name) : nullptr;
        if (!function)
            throw Error(
                Error::Kind::format,
                std::string("The frame's detections cannot be read, as libgstanalytics has no ") +
                    name + ".");
        return reinterpret_cast<Function*>(function);
    }

    using Iterate = gboolean(GstMeta*, gpointer*, guintptr, Handle*);
    using Locate = gboolean(Handle*, int*, int*, int*, int*, float*);

    void* library_ = dlopen("libgstanalytics-1.0.so.0", RTLD_LAZY);
    Iterate* iterate_ = find<Iterate>("gst_analytics_relation_meta_iterate");
    guintptr (*detection_type_)() = find<guintptr()>("gst_analytics_od_mtd_get_mtd_type");
    Locate* location_ = find<Locate>("gst_analytics_od_mtd_get_location");
    GQuark (*label_)(Handle*) = find<GQuark(Handle*)>("gst_analytics_od_mtd_get_obj_type");
};

bool is_listed(std::string_view label, std::string_view labels)
{
    const std::vector<std::string_view> listed = split(trimmed(labels), ",;");
    return listed.empty() || std::ranges::any_of(listed, [&](std::string_view entry) {
               const std::string_view name = trimmed(entry);
               return name.size() == label.size() &&
                      g_ascii_strncasecmp(name.data(), label.data(), name.size()) == 0;
           });
}

} // namespace

std::vector<Region> regions_on(GstBuffer* frame, const GstVideoInfo& info, std::string_view labels)
{
    const GstVideoCropMeta* crop = gst_buffer_get_video_crop_meta(frame);
    const int left = crop ? int(crop->x) : 0;
    const int top = crop ? int(crop->y) : 0;
    std::vector<Region> regions;
    const auto add = [&](int x, int y, int width, int height, GQuark type, int id) {
        // A box that starts left of the frame has a negative x, even in an unsigned field.
        const auto bounded = [](int pixels) { return std::clamp(pixels, -(1 << 24), 1 << 24); };
        const Rectangle box =
            Rectangle{bounded(x) - left, bounded(y) - top, bounded(width), bounded(height)}.within(
                {0, 0, info.width, info.height});
        const char* label = type ? g_quark_to_string(type) : "";
        if (!box.is_empty() && is_listed(label, labels))
            regions.push_back({box, label, id});
    };

    gpointer position = nullptr;
    while (GstMeta* meta = gst_buffer_iterate_meta(frame, &position)) {
        if (meta->info->api == GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE) {
            const auto& region = *reinterpret_cast<GstVideoRegionOfInterestMeta*>(meta);
            add(int(region.x), int(region.y), int(std::min<guint>(region.w, G_MAXINT)),
                int(std::min<guint>(region.h, G_MAXINT)), region.roi_type, region.id);
        } else if (g_str_equal(g_type_name(meta->info->api), "GstAnalyticsRelationMetaAPI")) {
            static const Analytics analytics;
            analytics.read(meta, add);
        }
    }
    return regions;
}

} // namespace ocl
