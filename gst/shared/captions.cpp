#include "shared/captions.hpp"

namespace ocl {

void CaptionQueue::take_from(GstBuffer* input)
{
    constexpr std::size_t most_captions = 4096; // Bounds the memory where timestamps stand still.
    gpointer position = nullptr;
    while (GstMeta* meta = gst_buffer_iterate_meta_filtered(input, &position,
                                                            GST_VIDEO_CAPTION_META_API_TYPE)) {
        const auto& caption = *reinterpret_cast<GstVideoCaptionMeta*>(meta);
        captions_.push_back({caption.caption_type, {caption.data, caption.data + caption.size}});
        if (captions_.size() > most_captions)
            captions_.pop_front();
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
