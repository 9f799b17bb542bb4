#include "support/journal.hpp"

namespace test {

Journal::Journal(Rig& rig, const std::string& element, GstClockTime unit)
    : pad_(gst_element_get_static_pad(rig.element(element), "src")), unit_(unit),
      probe_(gst_pad_add_probe(
          pad_.get(), GST_PAD_PROBE_TYPE_DATA_DOWNSTREAM,
          [](GstPad*, GstPadProbeInfo* info, gpointer self) {
              static_cast<Journal*>(self)->note(info);
              return GST_PAD_PROBE_OK;
          },
          this, nullptr))
{
}

void Journal::note(GstPadProbeInfo* info)
{
    const auto count = [&](GstClockTime time) { return (time + unit_ / 2) / unit_; };
    const std::scoped_lock lock(mutex_);
    std::string entry;
    if (GST_IS_BUFFER(info->data)) {
        entry = join(count(GST_BUFFER_PTS(info->data)));
    } else if (GST_EVENT_TYPE(info->data) == GST_EVENT_GAP) {
        GstClockTime start = 0;
        GstClockTime duration = 0;
        gst_event_parse_gap(GST_EVENT(info->data), &start, &duration);
        entry = join("gap ", count(start), "-", count(start + duration));
    } else if (!text_.empty() || GST_EVENT_TYPE(info->data) > GST_EVENT_SEGMENT) {
        entry = GST_EVENT_TYPE_NAME(info->data);
    }
    text_ += text_.empty() ? entry : ", " + entry;
}

std::string Journal::text() const
{
    const std::scoped_lock lock(mutex_);
    return text_;
}

} // namespace test
