// oclkernel: a user's OpenCL C kernel on each frame.
#include "base/log.hpp"
#include "element/effect.hpp"
#include "plugin.hpp"
#include "user_kernel/user_effect.hpp"

namespace ocl {
namespace {

struct KernelSettings {
    std::string location, source, kernel, args;
    int margin = 0;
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
    void receive(Stream& stream, GstBuffer* input) override
    {
        try {
            follow_settings(stream.run().context());
        } catch (const Error& error) {
            if (!effect_.is_ready())
                throw;
            warn(stream.element(),
                 {error.kind, std::string("The last good kernel goes on. ") + error.what()});
        }
        const GstClockTime time = times_of(stream.segment(), GST_BUFFER_PTS(input)).stream_time;
        time_ = GST_CLOCK_TIME_IS_VALID(time) ? double(time) / GST_SECOND : 0;
        Effect::receive(stream, input);
        ++frame_;
    }

    void follow_settings(Context& context)
    {
        if (effect_.is_ready() && settings.revision == revision_ && settings.args == args_)
            return;
        args_ = settings.args;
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
        effect_.set_arguments(args_);
    }

    void process(Recorder& run, const Frame& in, const Frame& out) override
    {
        effect_.apply(run, in, out, settings.margin, time_, frame_);
    }

    void reset() override
    {
        effect_.forget_previous();
        frame_ = 0;
    }

    UserEffect effect_;
    int revision_ = 0;
    std::string args_;
    double time_ = 0;
    std::int64_t frame_ = 0;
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
             }},
        {.size = true, .alpha = true});
}

const Registration registration(register_kernel);

} // namespace
} // namespace ocl
