// oclkernel: a user's OpenCL C kernel on each frame.
#include "element/effect.hpp"
#include "plugin.hpp"
#include "shared/loaded.hpp"
#include "user_kernel/user_effect.hpp"

namespace ocl {
namespace {

struct KernelSettings {
    std::string location, source, kernel, args;
    int margin = 0;
    int state_size = 4096;
    int revision = 0; // Counts the times that the code was set, so that a file can be read again.
};

/// Setting the property asks for a new build. It empties `replaced`, unless it is empty itself.
Property rebuilds(Property property, std::string KernelSettings::*replaced = nullptr)
{
    property.set = [set = property.set, replaced](std::any& all, const GValue* value) {
        auto& settings = std::any_cast<KernelSettings&>(all);
        set(all, value);
        ++settings.revision;
        if (const char* text = g_value_get_string(value); replaced && text && *text)
            (settings.*replaced).clear();
    };
    return property;
}

class UserFilter : public Effect<KernelSettings> {
    void render(FrameContext& frame) override
    {
        reloader_.follow(frame.stream(), "kernel", {settings.revision, settings.args},
                         [&] { load(frame.run().context()); });
        effect_.set_state_size(settings.state_size);
        frame.send(frame.draw([&](const FieldPair& field) {
            effect_.apply(frame.run(), field.in, field.out, settings.margin, frame.seconds(),
                          frame.index());
        }));
    }

    void load(Context& context)
    {
        if (std::exchange(revision_, settings.revision) != settings.revision ||
            !effect_.is_ready()) {
            if (settings.location.empty() && settings.source.empty())
                throw Error(Error::Kind::settings,
                            "There is no kernel. Set `location` or `source`.");
            effect_.build(context,
                          settings.location.empty() ? UserSource{"source", settings.source}
                                                    : UserSource::from_file(settings.location),
                          settings.kernel);
        }
        effect_.set_arguments(settings.args);
    }

    void reset() override { effect_.forget_history(); }

    Reloader<std::pair<int, std::string>> reloader_;
    UserEffect effect_;
    int revision_ = 0;
};

bool register_kernel(GstPlugin* plugin)
{
    using S = KernelSettings;
    return register_filter<UserFilter>(
        plugin,
        {.name = "oclkernel",
         .title = "OpenCL kernel",
         .description = "Runs your own OpenCL C kernel on each frame",
         .properties =
             {
                 rebuilds(text(&S::location, "location",
                               "File of trusted OpenCL C; setting it again reads it again"),
                          &S::source),
                 rebuilds(text(&S::source, "source", "Trusted OpenCL C, in place of a file"),
                          &S::location),
                 rebuilds(text(&S::kernel, "kernel",
                               "Name of the kernel to run, where there are several")),
                 text(&S::args, "args", "The kernel's arguments, like \"gain=1.5 tint=1,0.5,0\""),
                 number(&S::margin, "margin", "Pixels on each side that the launch leaves out", 0,
                        largest_side / 2),
                 number(&S::state_size, "state-size", "Bytes in the kernel's `state` buffer", 1,
                        1 << 30),
             }},
        {.size = true, .alpha = true});
}

const Registration registration(register_kernel);

} // namespace
} // namespace ocl
