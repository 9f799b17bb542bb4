/* Reads the optical flow that oclflow puts on each frame. It needs GStreamer and no other library.
 */
#pragma once

#include <gst/gst.h>

G_BEGIN_DECLS

#define GST_OCL_FLOW_META_NAME "GstOclFlowMeta"

/* The fields of the meta's structure, whose names have - for _. */
typedef struct { /* NOLINT(modernize-use-using): this is C. */
    /* width * height pairs of floats, in pixels: previous(x, y) matches current(x + u, y + v).
     * Mapping it is what brings it to full size and downloads it. */
    GstBuffer* flow;
    /* width * height floats, from 0 (the pictures give no evidence) to 1. */
    GstBuffer* confidence;
    gint width;
    gint height;
    /* FALSE where the vectors are zeros because there is no previous frame to compare with. */
    gboolean valid;
    gboolean scene_cut;
    /* The motion of the background: the shift of the frame's centre in pixels, and the rotation
     * (in radians, clockwise) and zoom about it. */
    gdouble global_u;
    gdouble global_v;
    gdouble global_rotation;
    gdouble global_zoom;
    gpointer padding[GST_PADDING_LARGE];
} GstOclFlow;

/* Returns FALSE if the frame has no flow. The buffers are the frame's: ref them to keep them
 * longer. */
static inline gboolean gst_ocl_flow_get(GstBuffer* frame, GstOclFlow* flow)
{
    if (!gst_meta_get_info(GST_OCL_FLOW_META_NAME))
        return FALSE;
    GstCustomMeta* meta = gst_buffer_get_custom_meta(frame, GST_OCL_FLOW_META_NAME);
    /* clang-format off */
    if (!meta || !gst_structure_get(gst_custom_meta_get_structure(meta),
            "width", G_TYPE_INT, &flow->width,
            "height", G_TYPE_INT, &flow->height,
            "valid", G_TYPE_BOOLEAN, &flow->valid,
            "scene-cut", G_TYPE_BOOLEAN, &flow->scene_cut,
            "global-u", G_TYPE_DOUBLE, &flow->global_u,
            "global-v", G_TYPE_DOUBLE, &flow->global_v,
            "global-rotation", G_TYPE_DOUBLE, &flow->global_rotation,
            "global-zoom", G_TYPE_DOUBLE, &flow->global_zoom, NULL))
        return FALSE;
    /* clang-format on */
    const GValue* vectors = gst_structure_get_value(gst_custom_meta_get_structure(meta), "flow");
    const GValue* confidence =
        gst_structure_get_value(gst_custom_meta_get_structure(meta), "confidence");
    if (!GST_VALUE_HOLDS_BUFFER(vectors) || !GST_VALUE_HOLDS_BUFFER(confidence))
        return FALSE;
    flow->flow = gst_value_get_buffer(vectors);
    flow->confidence = gst_value_get_buffer(confidence);
    return TRUE;
}

/* Gives the motion of the background as a homography, row by row. It takes the pixel (x, y) of the
 * previous frame to ((h[0] x + h[1] y + h[2]) / w, (h[3] x + h[4] y + h[5]) / w) in this one, where
 * w = h[6] x + h[7] y + h[8]. Returns FALSE if the frame has none. */
static inline gboolean gst_ocl_flow_get_homography(GstBuffer* frame, gdouble h[9])
{
    if (!gst_meta_get_info(GST_OCL_FLOW_META_NAME))
        return FALSE;
    GstCustomMeta* meta = gst_buffer_get_custom_meta(frame, GST_OCL_FLOW_META_NAME);
    if (!meta)
        return FALSE;
    const GValue* entries =
        gst_structure_get_value(gst_custom_meta_get_structure(meta), "global-homography");
    if (!GST_VALUE_HOLDS_ARRAY(entries) || gst_value_array_get_size(entries) != 9)
        return FALSE;
    for (guint index = 0; index < 9; ++index) {
        const GValue* entry = gst_value_array_get_value(entries, index);
        if (!G_VALUE_HOLDS_DOUBLE(entry))
            return FALSE;
        h[index] = g_value_get_double(entry);
    }
    return TRUE;
}

G_END_DECLS
