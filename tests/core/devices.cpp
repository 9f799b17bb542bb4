// Choosing a device, sharing its context, and the program cache. Drivers read their environment
// once, so several of these run gst-launch-1.0.
#include "device/opencl.hpp"
#include "device/precompile.hpp"
#include "gst/ocl/gstocl.h"
#include "support/rig.hpp"

#include <filesystem>
#include <fstream>
#include <future>

using namespace test;

namespace {

const std::string nv12 = caps("NV12", 70, 46);

std::string edges_to(const std::string& file, const std::string& elements = "oclsobel")
{
    return "gst-launch-1.0 -v videotestsrc num-buffers=2 ! " + nv12 + " ! " + elements +
           " ! filesink location=" + file;
}

std::string contents(const std::string& path)
{
    return join(std::ifstream(path, std::ios::binary).rdbuf());
}

std::string expected_edges(const std::string& elements = "oclsobel")
{
    const std::string file = temporary_file("expected");
    CHECK(shell(edges_to(file, elements)).succeeded);
    return contents(file);
}

int occurrences(const std::string& text, const std::string& part)
{
    int count = 0;
    for (auto at = text.find(part); at != std::string::npos; at = text.find(part, at + 1))
        ++count;
    return count;
}

bool is_pocl()
{
    const ocl::Survey survey = ocl::survey_devices();
    return survey.choose(ocl::wish_or_default("")).platform == "Portable Computing Language";
}

std::string device_name(GstElement* element)
{
    g_autofree char* name = nullptr;
    g_object_get(element, "device-name", &name, nullptr);
    return name ? name : "";
}

void start_with_empty_caches()
{
    g_setenv("GST_OCL_CACHE_DIR", "", TRUE);
    g_setenv("POCL_CACHE_DIR", temporary_file("pocl").c_str(), TRUE);
    g_setenv("CUDA_CACHE_DISABLE", "1", TRUE);
}

} // namespace

TEST(a_device_is_chosen_by_index_name_or_kind)
{
    const ocl::Survey survey{{{nullptr, "Fast CPU", "PoCL", false, true, false, 900},
                              {nullptr, "Built-in Graphics", "Intel", true, false, false, 500},
                              {nullptr, "RTX 4090", "NVIDIA CUDA", true, false, true, 300}},
                             {}};
    for (const auto& [wish, name] : {std::pair{"", "RTX 4090"},
                                     {"gpu", "RTX 4090"},
                                     {"CPU", "Fast CPU"},
                                     {"1", "Built-in Graphics"},
                                     {"graphics", "Built-in Graphics"},
                                     {"pocl", "Fast CPU"},
                                     {"4090", "RTX 4090"}})
        CHECK_EQUAL(survey.choose(wish).name, name);
}

TEST(elements_share_one_context_and_name_their_device)
{
    Rig one("oclsobel name=edges");
    const Rig other("oclscharr");
    CHECK(&one.context() == &other.context());
    CHECK_EQUAL(device_name(one.element("edges")), one.context().device().name);
}

TEST(an_application_supplies_its_own_context)
{
    const cl::Device device(ocl::survey_devices().choose(ocl::wish_or_default("")).id, true);
    const cl::Context own(device);
    const Owned<GstContext> shared(gst_ocl_context_new(own(), device(), nullptr));
    const Image in = Image::noise(nv12);
    const Image expected = run("oclsobel ! oclscharr", in);

    Rig rig("oclsobel ! oclscharr",
            [&](Rig& fresh) { gst_element_set_context(fresh.pipeline(), shared.get()); });
    CHECK(rig.context().handle()() == own());
    rig.push(in);
    CHECK_EQUAL(difference(rig.pull(), expected), 0);

    cl_context handle = nullptr;
    cl_device_id id = nullptr;
    CHECK(gst_ocl_context_get_handles(shared.get(), &handle, &id) && handle == own() &&
          id == device());
}

TEST(an_application_reads_a_frame_on_the_device)
{
    const Image in = Image::noise(nv12);
    const Image expected = run("oclsobel mode=overlay", in);
    Rig rig("oclsobel mode=overlay ! video/x-raw(memory:OpenCL)");
    rig.push(in);
    const Owned<GstSample> sample = rig.pull_sample();
    const std::uint64_t downloads = rig.context().counters().downloads;
    GstOclFrame frame;
    CHECK(gst_ocl_frame_map(&frame, sample.get(), TRUE, nullptr));
    CHECK(frame.n_planes == 2 && rig.context().counters().downloads == downloads);

    const cl::CommandQueue queue(cl::Context(frame.context, true));
    guint8 code = 0;
    const auto& [luma, chroma, none, fourth] = frame.planes;
    queue.enqueueReadBuffer(cl::Buffer(luma.buffer, true), CL_TRUE,
                            luma.offset + 9 * luma.stride + 7, 1, &code);
    CHECK_EQUAL(int(code), expected.code(0, 7, 9));
    queue.enqueueReadImage(cl::Image2D(chroma.image, true), CL_TRUE, {2 * 5 + 1, 4, 0}, {1, 1, 1},
                           0, 0, &code);
    CHECK_EQUAL(int(code), expected.code(2, 5, 4));
    gst_ocl_frame_unmap(&frame);

    g_autoptr(GError) error = nullptr;
    const Owned<GstSample> plain(
        gst_sample_new(in.buffer().get(), gst_sample_get_caps(sample.get()), nullptr, nullptr));
    CHECK(!gst_ocl_frame_map(&frame, plain.get(), FALSE, &error) &&
          contains(error->message, "memory:OpenCL"));
}

TEST(the_device_list_marks_the_default_and_explains_an_empty_one)
{
    const std::string program = built_file("tools/gst-ocl-devices");
    const std::string name = ocl::survey_devices().choose(ocl::wish_or_default("")).name;
    const Output listing = shell(program + " | grep '^[*]'");
    CHECK(listing.succeeded && contains(listing.text, name), listing.text);
    const Output empty = shell(join("OCL_ICD_VENDORS=", temporary_file(""), " ", program));
    CHECK(!empty.succeeded && contains(empty.text, "CL_PLATFORM_NOT_FOUND_KHR"), empty.text);
}

SLOW_TEST(an_element_builds_and_runs_against_the_installed_library)
{
    const Output output = shell(join("BUILD=", built_file(""), " tests/core/install.sh"));
    CHECK(output.succeeded, output.text);
}

TEST(the_environment_names_the_default_device)
{
    const Output output = shell("GST_OCL_DEVICE=absent " + edges_to("/dev/null"));
    CHECK(!output.succeeded && contains(output.text, "\"absent\""), output.text);
    CHECK(shell("GST_OCL_DEVICE=absent " + edges_to("/dev/null", "oclsobel device=0")).succeeded);
}

TEST(with_no_driver_inspection_works_and_the_error_says_what_to_install)
{
    const std::string environment = join("OCL_ICD_VENDORS=", temporary_file(""),
                                         " GST_REGISTRY=", temporary_file("registry"), " ");
    CHECK(shell(environment + "gst-inspect-1.0 oclsobel").succeeded);
    const Output output = shell(environment + edges_to("/dev/null"));
    CHECK(!output.succeeded && contains(output.text, "pocl-opencl-icd") &&
              contains(output.text, "clGetPlatformIDs failed with CL_PLATFORM_NOT_FOUND_KHR"),
          output.text);
    CHECK(shell(join("GST_REGISTRY=", temporary_file("registry"), " ", edges_to("/dev/null")))
              .succeeded);
}

TEST(a_platform_with_no_device_is_named)
{
    need_system_pocl();
    const Output output =
        shell("OCL_ICD_VENDORS=pocl.icd POCL_CACHE_DIR=/dev/null/cache " + edges_to("/dev/null"));
    CHECK(!output.succeeded && contains(output.text, "Portable Computing Language"), output.text);
}

TEST(neighbours_on_different_devices_give_the_right_pixels)
{
    need_system_pocl();
    const std::string file = temporary_file("edges");
    const Output output =
        shell("OCL_ICD_VENDORS=pocl.icd POCL_DEVICES='pthread pthread' " +
              edges_to(file, "oclsobel device=0 ! oclscharr device=1 ! oclsobel device=0"));
    CHECK(output.succeeded, output.text);
    CHECK(contents(file) ==
          expected_edges("oclsobel device=cpu ! oclscharr device=cpu ! oclsobel device=cpu"));
}

TEST(a_neighbours_context_is_ignored_for_another_device)
{
    need_system_pocl();
    g_setenv("OCL_ICD_VENDORS", "pocl.icd", TRUE);
    g_setenv("POCL_DEVICES", "pthread pthread", TRUE);
    const Rig rig("oclsobel name=in0 device=0 ! appsink name=out0 "
                  "oclsobel name=in1 device=1 ! appsink name=out1");
    const std::vector<ocl::Device> devices = ocl::survey_devices().devices;
    CHECK(rig.context(0).device().id == devices.at(0).id);
    CHECK(rig.context(1).device().id == devices.at(1).id);
}

TEST(the_cache_survives_cold_starts_at_once_and_damage)
{
    const std::string expected = expected_edges();
    const std::string folder = temporary_file("cache");
    const auto start = [&](int index) {
        const std::string file = temporary_file(join("edges", index));
        return shell("GST_OCL_CACHE_DIR=" + folder + " " + edges_to(file)).succeeded &&
               contents(file) == expected;
    };
    std::vector<std::future<bool>> starts;
    for (const int index : {0, 1, 2, 3})
        starts.push_back(std::async(std::launch::async, start, index));
    for (auto& each : starts)
        CHECK(each.get());

    const std::vector<std::filesystem::path> files(std::filesystem::directory_iterator(folder), {});
    CHECK_EQUAL(files.size(), 1U);
    const auto written = std::filesystem::last_write_time(files[0]);
    CHECK(start(0) && std::filesystem::last_write_time(files[0]) == written,
          "a warm start built again");

    const auto half = std::filesystem::file_size(files[0]) / 2;
    std::filesystem::resize_file(files[0], half);
    CHECK(start(0) && std::filesystem::file_size(files[0]) > half);
}

// oclmotion reads results back between its programs, and oclblend is a mixer.
TEST_EACH(a_first_start_builds_side_by_side_and_fills_the_cache, element,
          slow({"oclmotion", "oclblend"}))
{
    // RGBA has no padding, which a frame that is passed on would bring from upstream.
    const std::string line = join(element, " ! video/x-raw,format=RGBA");
    const std::string expected = expected_edges(line);
    const std::string caches = temporary_file("caches");
    std::filesystem::create_directory(caches);
    std::filesystem::create_symlink(join(g_get_user_cache_dir(), "/gstreamer-1.0"),
                                    caches + "/gstreamer-1.0");
    const auto start = [&] {
        const std::string file = temporary_file("output");
        const Output output = shell(join(
            "env -u GST_OCL_CACHE_DIR GST_OCL_BUILD_JOBS=2 GST_DEBUG=ocl:4 XDG_CACHE_HOME=", caches,
            " POCL_CACHE_DIR=", caches, " CUDA_CACHE_PATH=", caches, " ", edges_to(file, line)));
        CHECK(output.succeeded && contents(file) == expected, output.text);
        return output.text;
    };

    const std::string first = start();
    const int programs = occurrences(first, "built the program");
    CHECK(programs > 1 && !contains(first, "WARN"), first);
    // The stream builds a program itself if it gets there first, as it may on a busy machine.
    CHECK(!is_pocl() || programs == 2 || contains(first, "precompiled in"), first);

    // On PoCL the binaries are saved in the background. With PoCL 6 there is no folder for them.
    const std::filesystem::path folder = caches + "/gst-opencl";
    const bool has_binaries = std::filesystem::exists(folder);
    const auto saved = [&] {
        return std::distance(std::filesystem::directory_iterator(folder), {});
    };
    for (int tenths = 0; has_binaries && saved() < programs && tenths < 6000; ++tenths)
        g_usleep(G_USEC_PER_SEC / 10);
    const std::string later = start();
    CHECK(!contains(later, "precompiled in"), later);
    CHECK_EQUAL(occurrences(later, "loaded the program"), has_binaries ? programs : 0);
}

TEST_EACH(a_containers_memory_limits_the_build_jobs, file,
          {"memory.max", "memory/memory.limit_in_bytes"})
{
    const std::filesystem::path group = temporary_file("cgroup");
    std::filesystem::create_directories(group / "memory");
    const auto jobs = [&](int cores, const char* limit) {
        std::ofstream(group / file) << limit << '\n';
        return ocl::jobs_that_fit(cores, group);
    };
    CHECK_EQUAL(jobs(64, "max"), 8);
    CHECK_EQUAL(jobs(4, "9223372036854771712"), 4);
    CHECK_EQUAL(jobs(64, "1073741824"), 2);
    CHECK_EQUAL(jobs(64, "268435456"), 1);
    std::filesystem::remove_all(group);
}

SLOW_TEST(streams_that_start_together_share_the_build_processes)
{
    const std::string caches = temporary_file("caches");
    const auto branch = [](const char* element) {
        return join(" videotestsrc num-buffers=1 ! ", nv12, " ! ", element, " ! fakesink");
    };
    const Output output = shell(
        join("GST_OCL_CACHE_DIR= GST_OCL_BUILD_JOBS=2 GST_DEBUG=ocl:4 POCL_CACHE_DIR=", caches,
             " gst-launch-1.0", branch("oclmotion"), branch("oclbloom"), branch("oclkey")));
    CHECK(output.succeeded, output.text);
    CHECK(contains(output.text, "started a build process") || !is_pocl(), output.text);
    int running = 0;
    std::istringstream lines(output.text);
    for (std::string line; std::getline(lines, line);) {
        running += int(contains(line, "started a build process")) -
                   int(contains(line, "dismissed a build process"));
        CHECK(running <= 1, output.text);
    }
}

SLOW_TEST(a_build_posts_progress_and_stops_with_the_pipeline)
{
    start_with_empty_caches();
    const std::string folder = temporary_file("programs");
    g_setenv("GST_OCL_CACHE_DIR", folder.c_str(), TRUE);
    const Owned<GstElement> pipeline(gst_parse_launch(
        join("videotestsrc ! ", caps("NV12", 320, 240), " ! oclstabilize ! fakesink").c_str(),
        nullptr));
    const Owned<GstBus> bus(gst_element_get_bus(pipeline.get()));
    const auto next_progress = [&] {
        const Owned<GstMessage> message(gst_bus_timed_pop_filtered(
            bus.get(), 60 * GST_SECOND, GstMessageType(GST_MESSAGE_PROGRESS | GST_MESSAGE_ERROR)));
        CHECK(message && GST_MESSAGE_TYPE(message.get()) == GST_MESSAGE_PROGRESS);
        GstProgressType type{};
        gst_message_parse_progress(message.get(), &type, nullptr, nullptr);
        return type;
    };
    const auto programs = [&] {
        return std::distance(std::filesystem::directory_iterator(folder), {});
    };

    gst_element_set_state(pipeline.get(), GST_STATE_PAUSED);
    CHECK_EQUAL(next_progress(), GST_PROGRESS_TYPE_START);
    gst_element_set_state(pipeline.get(), GST_STATE_READY);
    CHECK_EQUAL(next_progress(), GST_PROGRESS_TYPE_CANCELED);
    const auto before_the_stop = programs();

    gst_element_set_state(pipeline.get(), GST_STATE_PAUSED);
    CHECK_EQUAL(next_progress(), GST_PROGRESS_TYPE_START);
    CHECK_EQUAL(next_progress(), GST_PROGRESS_TYPE_COMPLETE);
    CHECK(before_the_stop < programs(), "the stop waited for all ", programs(), " programs");
    gst_element_set_state(pipeline.get(), GST_STATE_NULL);
}

SLOW_TEST(a_build_posts_no_progress_from_a_full_cache)
{
    start_with_empty_caches();
    g_setenv("GST_OCL_CACHE_DIR", temporary_file("programs").c_str(), TRUE);
    // The warm-up on frames of this size lasts longer than the message waits.
    const auto posts_progress = [] {
        const Owned<GstElement> pipeline(gst_parse_launch(
            join("videotestsrc ! ", caps("NV12", 3840, 2160), " ! ocldenoise ! fakesink").c_str(),
            nullptr));
        gst_element_set_state(pipeline.get(), GST_STATE_PAUSED);
        CHECK_EQUAL(gst_element_get_state(pipeline.get(), nullptr, nullptr, GST_CLOCK_TIME_NONE),
                    GST_STATE_CHANGE_SUCCESS);
        const Owned<GstMessage> message(
            gst_bus_pop_filtered(GST_ELEMENT_BUS(pipeline.get()), GST_MESSAGE_PROGRESS));
        gst_element_set_state(pipeline.get(), GST_STATE_NULL);
        return message != nullptr;
    };
    CHECK(posts_progress());
    CHECK(!posts_progress());
}

SLOW_TEST(a_mixer_that_is_stopped_during_a_build_causes_no_error)
{
    start_with_empty_caches();
    // A packed format takes programs of its own, so the stop comes before the last build.
    const Owned<GstElement> pipeline(gst_parse_launch(
        join("videotestsrc ! ", caps("v210", 48, 16), " ! oclblend name=mixer ! fakesink").c_str(),
        nullptr));
    GstBus* bus = GST_ELEMENT_BUS(pipeline.get());
    gst_element_set_state(pipeline.get(), GST_STATE_PAUSED);
    CHECK(
        Owned<GstMessage>(gst_bus_timed_pop_filtered(bus, 60 * GST_SECOND, GST_MESSAGE_PROGRESS)));
    gst_element_set_state(pipeline.get(), GST_STATE_READY);
    const Owned<GstMessage> error(gst_bus_pop_filtered(bus, GST_MESSAGE_ERROR));
    CHECK(!error, GST_MESSAGE_SRC_NAME(error.get()));
    gst_element_set_state(pipeline.get(), GST_STATE_NULL);
}

SLOW_TEST(a_live_source_loses_no_frame_to_a_cold_start)
{
    start_with_empty_caches();
    // How late a frame is depends on the machine's load, so this checks what makes frames late.
    struct Start {
        GstClockTime built_at = 0; // In running time.
        std::ptrdiff_t cached_files = 0;
    } start;
    static const auto cached_files = [folder = temporary_file("pocl")] {
        std::error_code none;
        return std::distance(std::filesystem::recursive_directory_iterator(folder, none), {});
    };
    const auto note = [](GstPad* pad, GstPadProbeInfo* info, gpointer data) {
        if (GST_EVENT_TYPE(info->data) != GST_EVENT_CAPS)
            return GST_PAD_PROBE_OK;
        *static_cast<Start*>(data) = {gst_element_get_current_running_time(GST_PAD_PARENT(pad)),
                                      cached_files()};
        return GST_PAD_PROBE_REMOVE;
    };
    Rig rig("videotestsrc is-live=true num-buffers=15 ! " + caps("GRAY8", 64, 48) +
                " ! oclblur name=tested",
            [&](Rig& unstarted) {
                const Owned<GstPad> pad(
                    gst_element_get_static_pad(unstarted.element("tested"), "src"));
                gst_pad_add_probe(pad.get(), GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM, note, &start,
                                  nullptr);
            });

    int count = 0;
    for (; const Owned<GstSample> sample = rig.pull_sample(); ++count) {
        const GstClockTime stamp = GST_BUFFER_PTS(gst_sample_get_buffer(sample.get()));
        CHECK(stamp >= start.built_at, "frame ", count, " was due before the kernels were built");
    }
    CHECK_EQUAL(count, 15);
    CHECK(cached_files() == start.cached_files, "the driver compiled after the first frame");
}

TEST(a_cache_that_cannot_be_written_is_done_without)
{
    const std::string file = temporary_file("edges");
    CHECK(shell("GST_OCL_CACHE_DIR=/dev/null/cache " + edges_to(file)).succeeded);
    CHECK(contents(file) == expected_edges());
}
