// What every element tells its neighbours and the application: caps, pools and the context.
#include "element/sharing.hpp"
#include "gst/ocl/gstocl.h"
#include "support/elements.hpp"

#include <thread>

using namespace test;

namespace {

const std::string nv12 = caps("NV12", 70, 46);

std::vector<GstPad*> pads_of(GstElement* element)
{
    std::vector<GstPad*> pads;
    for (const GList* pad = element->pads; pad; pad = pad->next)
        pads.push_back(GST_PAD(pad->data));
    return pads;
}

/// Null if none is offered.
Owned<GstBufferPool> offered_pool(GstPad* source, const std::string& caps)
{
    const Owned<GstCaps> parsed(gst_caps_from_string(caps.c_str()));
    const Owned<GstQuery> query(gst_query_new_allocation(parsed.get(), TRUE));
    GstBufferPool* pool = nullptr;
    if (gst_pad_peer_query(source, query.get()) && gst_query_get_n_allocation_pools(query.get()))
        gst_query_parse_nth_allocation_pool(query.get(), 0, &pool, nullptr, nullptr, nullptr);
    return Owned<GstBufferPool>(pool);
}

Owned<GstPad> upstream_of(GstElement* element)
{
    return Owned<GstPad>(gst_pad_get_peer(GST_PAD(element->sinkpads->data)));
}

} // namespace

TEST_EACH(templates_name_our_memory_first_and_nothing_is_autoplugged, element, elements())
{
    const Owned<GstElementFactory> factory(gst_element_factory_find(element.c_str()));
    CHECK_EQUAL(gst_plugin_feature_get_rank(GST_PLUGIN_FEATURE(factory.get())), GST_RANK_NONE);
    for (const GList* entry = gst_element_factory_get_static_pad_templates(factory.get()); entry;
         entry = entry->next) {
        const std::string text =
            static_cast<GstStaticPadTemplate*>(entry->data)->static_caps.string;
        CHECK(!contains(text, "ANY"), text);
        CHECK(text.starts_with("video/x-raw(memory:OpenCL)") || !contains(text, "OpenCL"), text);
    }
}

TEST_EACH(separate_fields_are_refused, element, keeping_the_interlacing())
{
    for (const std::string& shape :
         {caps("NV12", 70, 46, "interlace-mode=fields"),
          join("video/x-raw(format:Interlaced),format=NV12,width=70,height=46,framerate=30/1,",
               "interlace-mode=alternate")}) {
        Rig rig(line_of(element));
        GstFlowReturn flow = GST_FLOW_OK;
        for (int tries = 0; tries < 500 && flow == GST_FLOW_OK; ++tries, g_usleep(2000))
            flow = rig.push(shape, Image(nv12).buffer());
        CHECK(flow == GST_FLOW_NOT_NEGOTIATED || flow == GST_FLOW_ERROR, shape);
    }
}

TEST_EACH(each_query_gets_a_new_pool_that_decoders_can_use, element, one_of_each_shape())
{
    Rig rig(line_of(element));
    push_all(rig, clip());
    rig.finish();
    rig.seek(0);
    const Owned<GstPad> source = upstream_of(rig.element("tested"));
    const Owned<GstBufferPool> one = offered_pool(source.get(), nv12);
    CHECK(one && one != offered_pool(source.get(), nv12));
    CHECK(gst_buffer_pool_has_option(one.get(), GST_BUFFER_POOL_OPTION_VIDEO_META));
    CHECK(gst_buffer_pool_has_option(one.get(), GST_BUFFER_POOL_OPTION_VIDEO_ALIGNMENT));

    const Owned<GstQuery> bare(gst_query_new_allocation(nullptr, TRUE));
    CHECK(!gst_pad_peer_query(source.get(), bare.get()));
}

TEST_EACH(queries_may_race_with_a_shutdown, element, one_of_each_shape())
{
    Rig rig("videotestsrc ! " + nv12 + " ! " + line_of(element) +
            " ! appsink name=out0 max-buffers=1 drop=true");
    const Owned<GstPad> source = upstream_of(rig.element("tested"));
    rig.pull();
    {
        const std::jthread asker([&](const std::stop_token& stop) {
            for (; !stop.stop_requested(); g_usleep(50)) {
                offered_pool(source.get(), nv12);
                const Owned<GstQuery> query(gst_query_new_context(GST_OCL_CONTEXT_TYPE));
                gst_pad_peer_query(source.get(), query.get());
            }
        });
        const Rig keeps_the_programs("oclupload");
        for (int round = 0; round < 10; ++round) {
            gst_element_set_state(rig.pipeline(), GST_STATE_NULL);
            gst_element_set_state(rig.pipeline(), GST_STATE_PLAYING);
            CHECK(rig.pull_sample());
        }
    }
    CHECK(rig.messages(GST_MESSAGE_ERROR).empty());
}

TEST_EACH(every_pad_answers_for_the_context, element, one_of_each_shape())
{
    const Rig rig(line_of(element));
    for (GstPad* pad : pads_of(rig.element("tested"))) {
        const Owned<GstQuery> query(gst_query_new_context(GST_OCL_CONTEXT_TYPE));
        GstContext* shared = nullptr;
        CHECK(gst_pad_query(pad, query.get()), GST_PAD_NAME(pad));
        gst_query_parse_context(query.get(), &shared);
        CHECK(ocl::from_gst_context(shared).get() == &rig.context());
    }
}

TEST(the_context_is_sought_downstream_then_upstream_then_on_the_bus)
{
    std::string order;
    const Rig rig("identity name=in0 ! oclsobel name=edges", [&](Rig& fresh) {
        const auto on_query = [](GstPad* pad, GstPadProbeInfo* info, gpointer text) {
            if (GST_QUERY_TYPE(info->data) == GST_QUERY_CONTEXT)
                *static_cast<std::string*>(text) += join(GST_PAD_NAME(pad), " ");
            return GST_PAD_PROBE_OK;
        };
        for (GstPad* pad : pads_of(fresh.element("edges")))
            gst_pad_add_probe(
                pad,
                GstPadProbeType(GST_PAD_PROBE_TYPE_PUSH |
                                (GST_PAD_IS_SRC(pad) ? GST_PAD_PROBE_TYPE_QUERY_DOWNSTREAM
                                                     : GST_PAD_PROBE_TYPE_QUERY_UPSTREAM)),
                on_query, &order, nullptr);
        const auto on_message = [](GstBus*, GstMessage* message, gpointer text) {
            if (message->type == GST_MESSAGE_NEED_CONTEXT ||
                message->type == GST_MESSAGE_HAVE_CONTEXT)
                *static_cast<std::string*>(text) += join(GST_MESSAGE_TYPE_NAME(message), " ");
            return GST_BUS_PASS;
        };
        gst_bus_set_sync_handler(GST_ELEMENT_BUS(fresh.pipeline()), on_message, &order, nullptr);
    });
    CHECK_EQUAL(order, "src sink need-context have-context ");
}

TEST_EACH(subtitles_are_drawn_before_the_element_and_not_left_in_a_meta, element,
          {standing_for(Shape::filter), standing_for(Shape::mixer)})
{
    need_whole_gstreamer();
    const std::string titled =
        "videotestsrc num-buffers=1 ! " + nv12 + " ! textoverlay text=A auto-resize=false";
    check_same(Rig(titled + " ! " + line_of(element)).finish(),
               run(line_of(element), Rig(titled).finish()));
}
