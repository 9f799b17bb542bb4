#include "base/log.hpp"

namespace ocl {
namespace {

GstDebugCategory* new_category(const char* name, const char* description)
{
    GstDebugCategory* category = nullptr;
    GST_DEBUG_CATEGORY_INIT(category, name, 0, description);
    return category;
}

GQuark category_key() { return g_quark_from_static_string("GstOclDebugCategory"); }

} // namespace

GstDebugCategory* log_category()
{
    static GstDebugCategory* const category =
        new_category("ocl", "OpenCL devices, programs and memory");
    return category;
}

GstDebugCategory* timing_category()
{
    static GstDebugCategory* const category =
        new_category("ocltiming", "Upload, kernel and download time of each frame");
    return category;
}

GstDebugCategory* category_of(GstElement* element)
{
    gpointer own = g_type_get_qdata(G_OBJECT_TYPE(element), category_key());
    return own ? static_cast<GstDebugCategory*>(own) : log_category();
}

void add_category(GType element_type, const char* name, const char* description)
{
    g_type_set_qdata(element_type, category_key(), new_category(name, description));
}

} // namespace ocl
