#include "shared/captions.hpp"

#include <utility>

namespace ocl {

void CaptionQueue::add(Caption caption)
{
    constexpr std::size_t most_captions = 4096; // Bounds the memory where timestamps stand still.
    captions_.push_back(std::move(caption));
    if (captions_.size() > most_captions)
        captions_.pop_front();
}

void CaptionQueue::take_from(CaptionQueue& later)
{
    for (Caption& caption : std::exchange(later.captions_, {}))
        add(std::move(caption));
}

void CaptionQueue::take_from(GstBuffer* input)
{
    gpointer position = nullptr;
    while (GstMeta* meta = gst_buffer_iterate_meta_filtered(input, &position,
                                                            GST_VIDEO_CAPTION_META_API_TYPE)) {
        const auto& caption = *reinterpret_cast<GstVideoCaptionMeta*>(meta);
        add({caption.caption_type, {caption.data, caption.data + caption.size}});
    }
}

void CaptionQueue::put_on(GstBuffer* output)
{
    while (GstMeta* own = gst_buffer_get_meta(output, GST_VIDEO_CAPTION_META_API_TYPE))
        gst_buffer_remove_meta(output, own);
    for (const auto& [type, bytes] : captions_)
        gst_buffer_add_video_caption_meta(output, type, bytes.data(), bytes.size());
    captions_.clear();
}

} // namespace ocl
