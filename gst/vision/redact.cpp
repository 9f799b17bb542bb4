// oclredact: hides fixed areas, and the regions that a detector has marked.
#include "element/caps.hpp"
#include "element/effect.hpp"
#include "memory/memory.hpp"
#include "plugin.hpp"
#include "shared/loaded.hpp"
#include "vision/held_regions.hpp"
#include "vision/redactor.hpp"

#include <gst/base/gstbasetransform.h>

namespace ocl {
namespace {

struct RedactSettings {
    std::string areas;
    std::string labels;
    RedactMethod method = RedactMethod::pixelate;
    guint color = 0xFF000000;
    double padding = 0;
    double hold = 1;
};

Properties redact_properties()
{
    using S = RedactSettings;
    return {
        text(&S::areas, "areas", "Areas that are always hidden, such as \"0.1,0.2,0.3,0.4\""),
        text(&S::labels, "labels",
             "Labels of the regions to hide, such as \"face,plate\"; unset hides all"),
        choice(&S::method, "method", "How they are hidden", "GstOclRedactMethod",
               {{"pixelate", "With a few large squares"},
                {"blur", "With the same squares, smoothed"},
                {"fill", "With `color`"}}),
        color(&S::color, "color", "Colour of the fill, as 0xAARRGGBB; it is always opaque"),
        number(&S::padding, "padding",
               "Grows each side of a region by this share of its width or height", 0, 10),
        number(&S::hold, "hold", "Seconds for which a region stays hidden after it was last marked",
               0, 3600),
    };
}

/// The input's own pixels, if nobody else uses them and kernels can write them where they are.
std::optional<Frame> editable_pixels(Stream& stream, GstBuffer* input)
{
    // A warm-up takes the other route, which needs every kernel.
    if (stream.is_warming_up() || !same_pixels(stream.input_info(), stream.output_info()) ||
        !gst_buffer_is_writable(input) || gst_buffer_n_memory(input) != 1 ||
        !gst_buffer_is_all_memory_writable(input) || gst_buffer_get_video_crop_meta(input))
        return std::nullopt;
    const StorageRef storage = storage_of(gst_buffer_peek_memory(input, 0));
    if (!storage || storage->size() < room_for(stream.input_info()))
        return std::nullopt;
    Frame frame = stream.import(input);
    return frame.planes[0].storage == storage ? std::optional(std::move(frame)) : std::nullopt;
}

class Redact : public Effect<RedactSettings> {
    void check_settings() const override { parse_areas(settings.areas, "areas"); }

    // By the time of render() the base holds references, so no input would seem writable.
    void receive(Stream& stream, GstBuffer* input) override
    {
        const std::vector<Area> areas = stream.is_warming_up()
                                            ? std::vector{Area::rectangle(0, 0, 1, 1)}
                                            : areas_to_hide(stream, input);
        const auto hide = [&](const Frame& frame) {
            redactor_.hide(stream.run(), frame, areas, settings.method, rgba_of(settings.color));
        };
        if (areas.empty()) {
            stream.send(stream.unchanged(input));
        } else if (const std::optional<Frame> pixels = editable_pixels(stream, input)) {
            hide(*pixels);
            stream.send(stream.unchanged(input));
        } else {
            Picture output = stream.allocate(input);
            stream.run().copy(stream.import(input), output.frame);
            hide(output.frame);
            stream.send(std::move(output.buffer));
        }
    }

    std::vector<Area> areas_to_hide(Stream& stream, GstBuffer* input)
    {
        reloader_.follow(stream, "`areas`", settings.areas,
                         [&] { fixed_areas_ = parse_areas(settings.areas, "areas"); });
        const GstVideoInfo& info = stream.input_info();
        regions_.age(double(stream.frame_interval()) / GST_SECOND, settings.hold);
        regions_.add(regions_on(input, info, settings.labels), info);
        std::vector<Area> areas = regions_.areas(settings.padding);
        areas.insert(areas.end(), fixed_areas_.begin(), fixed_areas_.end());
        return areas;
    }

    void observe(Stream& stream, GstEvent* event) override
    {
        if (GST_EVENT_TYPE(event) != GST_EVENT_SEGMENT)
            return;
        // Only a flush leaves the stream with no segment. reset() would also forget a face at a
        // stall or at new caps.
        if (stream.segment().format == GST_FORMAT_UNDEFINED)
            regions_ = {};
        // A detector may mark only some frames, and its work makes just those late. If they were
        // dropped here, the others would pass with nothing hidden.
        gst_base_transform_set_qos_enabled(GST_BASE_TRANSFORM(stream.element()), FALSE);
    }

    Reloader<std::string> reloader_;
    std::vector<Area> fixed_areas_;
    HeldRegions regions_;
    Redactor redactor_;
};

bool register_redact(GstPlugin* plugin)
{
    return register_filter<Redact>(
        plugin, {.name = "oclredact",
                 .title = "OpenCL redaction",
                 .description = "Hides fixed areas, and the regions that a detector has marked",
                 .properties = redact_properties()});
}

const Registration registration(register_redact);

} // namespace
} // namespace ocl
