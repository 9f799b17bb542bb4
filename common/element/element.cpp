#include "element/element.hpp"

#include "element/messages.hpp"
#include "element/timing.hpp"

namespace ocl {
namespace {

struct CommonSettings {
    std::string device;
    Access access = Access::automatic;
};

const Properties& common_properties()
{
    static const Properties properties{
        text(&CommonSettings::device, "device",
             "An index, part of a name, gpu or cpu. Unset: GST_OCL_DEVICE, else the best GPU, else "
             "a CPU")
            .fixed_while_running(),
        choice(
            &CommonSettings::access, "access", "How kernels read frames", "GstOclAccess",
            {{"auto", "The same as buffer, which is faster on every device that has been measured"},
             {"buffer", "As linear buffers"},
             {"image", "As CL images"}}),
    };
    return properties;
}

constexpr guint device_name_id = 1;
constexpr guint first_common_id = 2;
constexpr guint first_own_id = 16;

/// "oclsobel" gives "GstOclSobel".
std::string type_name(std::string name)
{
    name[0] = g_ascii_toupper(name[0]);
    if (name.starts_with("Ocl") && name.size() > 3)
        name[3] = g_ascii_toupper(name[3]);
    return "Gst" + name;
}

} // namespace

/// The GObject side of one registered element.
struct Element::Class {
    ElementInfo info;
    std::function<void(GstElementClass*)> set_up;
    std::function<Element*(GstElement*, const ElementInfo&)> create;
    GstElementClass* parent = nullptr;
    guint slot_offset = 0;

    /// The class struct is the parent's, padded to this size, and then a pointer to this.
    static constexpr std::size_t parent_room = 4096;

    static Class*& of(gpointer type)
    {
        return *reinterpret_cast<Class**>(static_cast<std::byte*>(type) + parent_room);
    }

    static GstElementClass& parent_of(gpointer instance)
    {
        return *of(G_OBJECT_GET_CLASS(instance))->parent;
    }

    static void set_property(GObject* object, guint id, const GValue* value,
                             GParamSpec* /*spec*/) noexcept
    {
        Element& element = *slot(object);
        if (id < first_own_id)
            return element.common_.set(id - first_common_id, value);
        element.settings_.set(id - first_own_id, value);
        if (element.info_.properties[id - first_own_id].changes_caps)
            element.renegotiate();
    }

    static void get_property(GObject* object, guint id, GValue* value,
                             GParamSpec* /*spec*/) noexcept
    {
        const Element& element = *slot(object);
        if (id >= first_own_id)
            element.settings_.get(id - first_own_id, value);
        else if (id >= first_common_id)
            element.common_.get(id - first_common_id, value);
        else if (const std::shared_ptr<Context> context = element.link_.current())
            g_value_set_string(value, context->device().name.c_str());
    }

    static GstStateChangeReturn change_state(GstElement* self, GstStateChange change) noexcept
    {
        if (change == GST_STATE_CHANGE_NULL_TO_READY &&
            !guarded(self, false, [&] { return slot(self)->open_context() != nullptr; }))
            return GST_STATE_CHANGE_FAILURE;
        const auto prepare = [&] {
            slot(self)->prepare_to_stream();
            return true;
        };
        if (change == GST_STATE_CHANGE_READY_TO_PAUSED && !guarded(self, false, prepare))
            return GST_STATE_CHANGE_FAILURE;
        if (change == GST_STATE_CHANGE_PAUSED_TO_READY)
            slot(self)->prepare_to_stop();
        const GstStateChangeReturn result = parent_of(self).change_state(self, change);
        if (change == GST_STATE_CHANGE_READY_TO_NULL)
            slot(self)->link_.close();
        return result;
    }

    static void initialise(gpointer type, gpointer data) noexcept
    {
        const Class& own = *(of(type) = static_cast<Class*>(data));
        of(type)->parent = GST_ELEMENT_CLASS(g_type_class_peek_parent(type));

        GObjectClass* object = G_OBJECT_CLASS(type);
        object->set_property = set_property;
        object->get_property = get_property;
        object->finalize = [](GObject* self) {
            delete slot(self);
            G_OBJECT_CLASS(&parent_of(self))->finalize(self);
        };
        g_object_class_install_property(
            object, device_name_id,
            g_param_spec_string("device-name", "Device name",
                                "The device in use, from the READY state on", nullptr,
                                GParamFlags(G_PARAM_READABLE | G_PARAM_STATIC_STRINGS)));
        install(object, common_properties(), first_common_id);
        install(object, own.info.properties, first_own_id);

        GstElementClass* element = GST_ELEMENT_CLASS(type);
        element->change_state = change_state;
        element->set_context = [](GstElement* self, GstContext* context) {
            slot(self)->link_.offer(context);
            parent_of(self).set_context(self, context);
        };
        gst_element_class_set_static_metadata(element, own.info.title, own.info.category,
                                              own.info.description, "The gst-opencl project");
        own.set_up(element);
    }
};

Element*& Element::slot(gpointer instance)
{
    const guint offset = Class::of(G_OBJECT_GET_CLASS(instance))->slot_offset;
    return *reinterpret_cast<Element**>(static_cast<std::byte*>(instance) + offset);
}

bool Element::register_type(GstPlugin* plugin, GType parent, ElementInfo info,
                            std::function<void(GstElementClass*)> set_up_class,
                            std::function<Element*(GstElement*, const ElementInfo&)> create)
{
    GTypeQuery base;
    g_type_query(parent, &base);
    g_assert(base.class_size <= Class::parent_room);
    const auto* own = new Class{std::move(info), std::move(set_up_class), std::move(create),
                                nullptr, base.instance_size};
    GTypeInfo type_info{};
    type_info.class_size = Class::parent_room + sizeof(gpointer);
    type_info.class_init = Class::initialise;
    type_info.class_data = own;
    type_info.instance_size = guint16(base.instance_size + sizeof(gpointer));
    type_info.instance_init = [](GTypeInstance* instance, gpointer type) {
        const Class& made = *Class::of(type);
        slot(instance) = made.create(GST_ELEMENT(instance), made.info);
    };
    const GType type =
        g_type_register_static(parent, type_name(own->info.name).c_str(), &type_info, {});
    add_category(type, own->info.name, own->info.description);
    for (const GType interface : own->info.interfaces) {
        const GInterfaceInfo no_methods{};
        g_type_add_interface_static(type, interface, &no_methods);
    }
    return gst_element_register(plugin, own->info.name, GST_RANK_NONE, type);
}

Element::Element(GstElement* self, const ElementInfo& info, std::any defaults)
    : self_(self), info_(info), common_(common_properties(), CommonSettings{}),
      settings_(info.properties, std::move(defaults)), link_(self)
{
}

std::shared_ptr<Context> Element::open_context()
{
    const std::shared_ptr<Context> before = link_.current();
    std::shared_ptr<Context> context =
        link_.open(std::any_cast<CommonSettings>(common_.snapshot()).device);
    if (context != before)
        g_object_notify(G_OBJECT(self_), "device-name");
    return context;
}

void Element::start_session(GstPad* source_pad)
{
    auto session = std::make_unique<Session>(source_pad, open_context());
    common_version_ = 0;
    const std::scoped_lock lock(session_mutex_);
    session_ = std::move(session);
}

void Element::stop_session()
{
    std::unique_ptr<Session> last; // Ends after the lock: that joins a thread.
    const std::scoped_lock lock(session_mutex_);
    last = std::move(session_);
}

bool Element::answer(GstQuery* query)
{
    GstCaps* caps = nullptr;
    if (GST_QUERY_TYPE(query) == GST_QUERY_CAPS)
        gst_query_parse_caps(query, &caps);
    if (GST_QUERY_TYPE(query) == GST_QUERY_ACCEPT_CAPS)
        gst_query_parse_accept_caps(query, &caps);
    int width = 0;
    int height = 0;
    if (caps && gst_caps_get_size(caps) > 0) {
        gst_structure_get_int(gst_caps_get_structure(caps, 0), "width", &width);
        gst_structure_get_int(gst_caps_get_structure(caps, 0), "height", &height);
    }
    if (std::max(width, height) > largest_side && !has_warned_of_size_.exchange(true))
        GST_ELEMENT_WARNING(self_, STREAM, FORMAT,
                            ("Frames of %dx%d are too large: a side may be %d pixels at most.",
                             width, height, largest_side),
                            (nullptr));
    return link_.answer(query);
}

void Element::abandon_output()
{
    const std::scoped_lock lock(session_mutex_);
    if (!session_)
        return;
    session_->builds().cancel();
    session_->output_queue().abandon();
}

void Element::set_flushing(bool flushing)
{
    const std::scoped_lock lock(session_mutex_);
    if (session_)
        session_->output_queue().set_flushing(flushing);
}

void Element::sync_properties(const GstSegment& segment, GstClockTime timestamp)
{
    if (const GstClockTime time = times_of(segment, timestamp).stream_time;
        GST_CLOCK_TIME_IS_VALID(time))
        gst_object_sync_values(GST_OBJECT(self_), time);
    if (const auto common = common_.snapshot_after(common_version_))
        session_->run().set_access(std::any_cast<const CommonSettings&>(*common).access);
}

} // namespace ocl
