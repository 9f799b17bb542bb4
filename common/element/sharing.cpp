#include "element/sharing.hpp"

#include "base/peers.hpp"
#include "device/fork.hpp"
#include "element/messages.hpp"
#include "gst/ocl/gstocl.h"

namespace ocl {
namespace {

using SharedContext = std::shared_ptr<Context>;

GType boxed_type()
{
    static const GType type = g_boxed_type_register_static(
        "GstOclContext",
        [](gpointer boxed) -> gpointer {
            return new SharedContext(*static_cast<SharedContext*>(boxed));
        },
        [](gpointer boxed) { delete static_cast<SharedContext*>(boxed); });
    return type;
}

} // namespace

Owned<GstContext> to_gst_context(std::shared_ptr<Context> context)
{
    Owned<GstContext> shared(gst_context_new(GST_OCL_CONTEXT_TYPE, context->is_adopted()));
    gst_structure_set(gst_context_writable_structure(shared.get()), "context", boxed_type(),
                      &context, "device-name", G_TYPE_STRING, context->device().name.c_str(),
                      "is-gpu", G_TYPE_BOOLEAN, gboolean{context->device().is_gpu}, nullptr);
    return shared;
}

std::shared_ptr<Context> from_gst_context(const GstContext* shared)
{
    if (!shared || !gst_context_has_context_type(shared, GST_OCL_CONTEXT_TYPE))
        return nullptr;
    const GValue* value = gst_structure_get_value(gst_context_get_structure(shared), "context");
    if (!value || !G_VALUE_HOLDS(value, boxed_type()))
        return nullptr;
    return *static_cast<SharedContext*>(g_value_get_boxed(value));
}

std::shared_ptr<Context> ContextLink::open(const std::string& device)
{
    claim_driver();
    const std::string wish = wish_or_default(device);
    {
        const std::scoped_lock lock(mutex_);
        if (current_ && !current_->has_failed() && wish == wish_ && !has_new_offer_)
            return current_;
        current_ = nullptr;
    }

    // An application's context outranks GST_OCL_DEVICE, but not the element's own property.
    std::optional<Device> wanted;
    const auto chosen = [&]() -> const Device& {
        if (!wanted)
            wanted = survey_devices().choose(wish);
        return *wanted;
    };
    const auto serves = [&](const SharedContext& context) {
        return context && !context->has_failed() &&
               ((context->is_adopted() && device.empty()) || wish.empty() ||
                context->device().id == chosen().id);
    };

    SharedContext context = offered();
    for (const GstPadDirection direction : {GST_PAD_SRC, GST_PAD_SINK})
        if (!serves(context))
            context = ask_peers(direction);
    if (!serves(context)) {
        gst_element_post_message(
            element_, gst_message_new_need_context(GST_OBJECT(element_), GST_OCL_CONTEXT_TYPE));
        context = offered();
    }
    const bool is_own = !serves(context);
    if (is_own)
        context = Context::shared(chosen());
    {
        const std::scoped_lock lock(mutex_);
        current_ = context;
        wish_ = wish;
        has_new_offer_ = false;
    }
    if (is_own)
        gst_element_post_message(
            element_,
            gst_message_new_have_context(GST_OBJECT(element_), to_gst_context(context).release()));
    GST_CAT_INFO_OBJECT(category_of(element_), element_, "running on %s",
                        context->device().name.c_str());
    return context;
}

std::shared_ptr<Context> ContextLink::ask_peers(GstPadDirection direction) const
{
    return from_gst_context(context_from_peers(element_, direction, GST_OCL_CONTEXT_TYPE).get());
}

void ContextLink::close()
{
    SharedContext last; // Released after the lock.
    const std::scoped_lock lock(mutex_);
    last = std::move(current_);
    if (offered_ && !offered_->is_adopted())
        offered_ = nullptr;
}

std::shared_ptr<Context> ContextLink::current() const
{
    const std::scoped_lock lock(mutex_);
    return current_;
}

std::shared_ptr<Context> ContextLink::offered() const
{
    const std::scoped_lock lock(mutex_);
    return offered_;
}

void ContextLink::offer(GstContext* shared)
{
    if (SharedContext context = from_gst_context(shared)) {
        const std::scoped_lock lock(mutex_);
        has_new_offer_ = context != current_;
        offered_ = std::move(context);
    }
}

bool ContextLink::answer(GstQuery* query) const
{
    const char* type = nullptr;
    if (GST_QUERY_TYPE(query) != GST_QUERY_CONTEXT || !gst_query_parse_context_type(query, &type) ||
        !g_str_equal(type, GST_OCL_CONTEXT_TYPE))
        return false;
    const SharedContext context = current();
    if (context)
        gst_query_set_context(query, to_gst_context(context).get());
    return context != nullptr;
}

} // namespace ocl
