// Frames in CUDA memory. These run on nvcodec's own elements where GStreamer 1.24 or later has
// them, and otherwise on the mock in support/cuda.
#include "gst/ocl/gstoclcuda.h"
#include "support/cuda/mock.hpp"
#include "support/element_log.hpp"
#include "support/elements.hpp"
#include "support/layers.hpp"

#include <dlfcn.h>

#include <filesystem>
#include <fstream>

using namespace test;

namespace {

const std::string nv12 = caps("NV12", 70, 46);
const std::string in_cuda = " ! video/x-raw(memory:CUDAMemory) ! ";

/// Some elements choose a format with alpha where downstream names one, as a CUDA element does.
std::string in_system_memory(const std::string& element)
{
    return line_of(element) + " ! video/x-raw(ANY),format=NV12";
}

void* load(const std::string& module)
{
    void* handle = dlopen(module.c_str(), RTLD_NOW | RTLD_GLOBAL);
    CHECK(handle, dlerror());
    return handle;
}

/// Call it before anything uses OpenCL in this process.
cuda::Gpu& install_mock_driver()
{
    use_system_pocl();
    const std::string path = built_file("tests/support/cuda/libmock-cuda-driver.so");
    g_setenv("OPENCL_LAYERS", path.c_str(), TRUE);
    return *reinterpret_cast<cuda::Gpu* (*)()>(dlsym(load(path), "mock_gpu"))();
}

struct Cuda {
    cuda::Gpu* mock = nullptr;
    std::string upload = "cudaupload";
    std::string convert = "cudaconvert";
    std::string download = "cudadownload";

    /// The line, between a producer and a consumer of CUDA memory.
    std::string around(const std::string& line) const
    {
        return join(upload, in_cuda, line, in_cuda, download, " ! video/x-raw");
    }

    /// The same for an element's recipe. One element gives only system memory.
    std::string recipe_of(const std::string& element) const
    {
        return element == "ocldownload"
                   ? upload + in_cuda + element
                   : around(line_of(element) +
                            " ! video/x-raw(memory:CUDAMemory),format=NV12 ! identity");
    }
};

Cuda mock_cuda()
{
    cuda::Gpu& gpu = install_mock_driver();
    void* library = load(built_file("tests/support/cuda/libmock-cuda-library.so"));
    reinterpret_cast<void (*)()>(dlsym(library, "mock_register_elements"))();
    return {&gpu, "mockcudaupload", "mockcudaconvert", "mockcudadownload"};
}

Cuda any_cuda()
{
    return gst_registry_check_feature_version(gst_registry_get(), "cudaconvert", 1, 24, 0)
               ? Cuda{}
               : mock_cuda();
}

std::vector<Image> noise(int count, const std::string& shape = nv12)
{
    std::vector<Image> frames;
    frames.reserve(count);
    for (int index = 0; index < count; ++index)
        frames.push_back(Image::noise(shape, index + 1));
    return frames;
}

void check_nothing_crossed(Rig& rig)
{
    const ocl::Counters& counters = rig.context().counters();
    CHECK_EQUAL(counters.uploads + counters.downloads + counters.host_copies, 0U);
}

bool offers_cuda(GstElement* element)
{
    const auto offers = [](const GList* pads) {
        const Owned<GstCaps> offered(gst_pad_query_caps(GST_PAD(pads->data), nullptr));
        return contains(Owned<char>(gst_caps_to_string(offered.get())).get(), "CUDAMemory");
    };
    return offers(element->sinkpads) || offers(element->srcpads);
}

long open_descriptors()
{
    return std::distance(std::filesystem::directory_iterator("/proc/self/fd"), {});
}

/// A real allocation takes at least 2 MiB.
long allocations_on(const Cuda& gpu)
{
    const char* used = "nvidia-smi --id=0 --query-gpu=memory.used --format=csv,noheader,nounits";
    return gpu.mock ? gpu.mock->allocations + gpu.mock->imports : std::stol(shell(used).text) / 2;
}

} // namespace

TEST_EACH(pixels_equal_those_through_system_memory, element, one_of_each_shape())
{
    const Cuda gpu = any_cuda();
    std::vector<Image> frames;
    frames.reserve(12);
    for (int index = 0; index < 12; ++index)
        frames.push_back(Image::scene(nv12, 0.7 * index));
    const ElementLog log(element);
    const std::vector<Image> seen = run(gpu.recipe_of(element), frames);
    CHECK(log.lines_with("uploaded, because").empty() && log.lines_with("host, because").empty());
    check_same(seen, run(in_system_memory(element), frames));
}

TEST_EACH(each_layout_of_planes_is_read_and_written, format,
          slow({"I420", "P010_10LE", "Y444", "RGBA", "RGB", "YUY2", "GBRA"}))
{
    const Cuda gpu = any_cuda();
    const std::vector<Image> frames = noise(3, caps(format, 70, 46));
    check_same(run(gpu.around("oclsobel"), frames), run("oclsobel", frames));
}

TEST_EACH(no_frame_crosses_to_the_host, line, {"oclsobel", "oclblend"})
{
    const Cuda gpu = any_cuda();
    const ElementLog log(line);
    {
        Rig rig(gpu.around(line));
        push_all(rig, noise(60));
        CHECK_EQUAL(rig.finish().size(), 60U);
        CHECK_EQUAL(rig.context().counters().downloads + rig.context().counters().host_copies, 0U);
        CHECK(rig.context().counters().imports < 40, "each buffer is imported only once");
        CHECK(!gpu.mock || gpu.mock->downloads + gpu.mock->foreign_frames == 0);
    }
    CHECK_EQUAL(log.lines_with(": CUDA memory in place, because").size(), 1U);
    CHECK_EQUAL(
        log.lines_with("frames: 60 in place, 0 pinned and uploaded, 0 copied on the device, "
                       "0 copied by the host, 0 downloaded")
            .size(),
        1U);
}

TEST(an_output_is_in_cuda_memory_only_if_downstream_names_it)
{
    const Cuda gpu = any_cuda();
    const std::vector<Image> frames = noise(2);
    const std::vector<Image> expected = run("oclsobel", frames);
    for (const std::string& after :
         {std::string("identity"), gpu.download, std::string("oclupload")}) {
        Rig rig(join(gpu.upload, in_cuda, "oclsobel name=tested ! ", after));
        push_all(rig, frames);
        check_same(rig.finish(), expected);
        const Owned<GstCaps> chosen(
            gst_pad_get_current_caps(GST_PAD(rig.element("tested")->srcpads->data)));
        const std::string text = Owned<char>(gst_caps_to_string(chosen.get())).get();
        CHECK_EQUAL(contains(text, "CUDAMemory"), after == gpu.download);
    }
}

TEST(with_no_cuda_element_an_application_can_map_the_output)
{
    any_cuda();
    const std::vector<Image> frames = noise(12);
    const std::vector<Image> expected = run("oclsobel ! oclsobel", frames);
    Rig rig(join("oclsobel", in_cuda, "oclsobel", in_cuda, "identity"));
    // One at a time, so that buffers which the host has mapped are used again.
    for (std::size_t index = 0; index < frames.size(); ++index) {
        rig.push(frames[index]);
        CHECK_EQUAL(difference(rig.pull(), expected[index]), 0);
    }
}

// A tee passes on no pool, so its branches get memory that cannot be exported.
TEST(the_branches_of_a_tee_copy_on_the_device)
{
    const Cuda gpu = any_cuda();
    const std::vector<Image> frames = noise(30);
    const std::string branch =
        join(" t. ! queue ! oclsobel", in_cuda, gpu.download, " ! video/x-raw");
    Rig rig(join(gpu.upload, in_cuda, "tee name=t", branch, " ! appsink name=out0", branch,
                 " ! appsink name=out1"));
    push_all(rig, frames);
    const std::vector<Image> first = rig.finish(0);
    const std::vector<Image> second = rig.finish(1);
    check_nothing_crossed(rig);
    CHECK_EQUAL(rig.context().counters().device_copies.load(), 2 * frames.size());
    check_same(first, run("oclsobel", frames));
    check_same(second, first);
}

TEST(the_branches_of_a_tee_share_an_exported_frame)
{
    const Cuda gpu = any_cuda();
    const std::vector<Image> frames = noise(20);
    Rig rig(join("oclsobel", in_cuda, "tee name=t ! queue ! oclsobel ! appsink name=out0 ",
                 "t. ! queue ! oclsobel ! appsink name=out1"));
    push_all(rig, frames);
    const std::vector<Image> expected = run("oclsobel ! oclsobel", frames);
    check_same(rig.finish(0), expected);
    check_same(rig.finish(1), expected);
    CHECK_EQUAL(rig.context().counters().device_copies.load(), 0U);
}

// The mock's converter reads only when someone waits for it, and here the test is the last to.
TEST_EACH(a_buffer_is_not_filled_while_cuda_still_reads_it, joint, {"identity", "tee"})
{
    const Cuda gpu = any_cuda();
    const std::vector<Image> frames = noise(20);
    Rig rig(join("oclsobel", in_cuda, joint, " ! ", gpu.convert));
    push_all(rig, frames);
    rig.end(0);
    check_same(rig.finish(), run("oclsobel", frames));
}

TEST_EACH(seeks_and_new_sizes_change_nothing, element, one_of_each_shape())
{
    const Cuda gpu = any_cuda();
    const auto play = [&](const std::string& line) {
        Rig rig(line);
        push_all(rig, clip());
        // The moment at which a mixer's output takes a new size depends on its threads.
        if (description_of(element).shape != Shape::mixer)
            push_all(rig, clip("NV12", 300, 20));
        std::vector<Image> frames = rig.finish();
        rig.seek(10 * GST_SECOND);
        push_all(rig, noise(6)); // Some of these are under way at the next seek.
        rig.seek(0);
        push_all(rig, clip());
        std::ranges::move(rig.finish(), std::back_inserter(frames));
        return frames;
    };
    check_same(play(gpu.recipe_of(element)), play(in_system_memory(element)));
}

TEST(a_mixer_takes_cuda_memory_beside_system_memory)
{
    const Cuda gpu = any_cuda();
    const auto mix = [](const std::string& line) {
        Rig rig("identity name=in1 ! queue ! mix.sink_1 identity name=in0 ! " + line);
        for (int index = 0; index < 10; ++index)
            for (const int input : {0, 1})
                rig.push(Image::noise(nv12, 2 * index + input), {}, input);
        return rig.finish();
    };
    check_same(mix("queue ! " + gpu.around("mix.sink_0 oclblend name=mix")),
               mix("queue ! mix.sink_0 oclblend name=mix"));
}

TEST(descriptors_and_gpu_memory_stay_flat)
{
    const Cuda gpu = any_cuda();
    const bool soaks = g_getenv("GST_OCL_TEST_SOAK") != nullptr;
    // It imports, exports, and after the tee copies on the device.
    const std::string line =
        join(gpu.around("oclsobel"), " ! ", gpu.around("identity drop-allocation=true ! oclsobel"),
             " ! fakesink name=out0");
    const auto stream = [&](int sizes, int frames) {
        Rig rig(line);
        for (int size = 0; size < sizes; ++size) {
            const Image frame = Image::noise(caps("NV12", 32 + 2 * (size % 50), 16));
            for (int index = 0; index < frames; ++index)
                CHECK_EQUAL(rig.push(frame), GST_FLOW_OK);
        }
    };
    stream(2, 10);
    const long descriptors = open_descriptors();
    const long allocations = allocations_on(gpu);
    stream(soaks ? 100 : 10, soaks ? 200 : 10);
    for (int restart = 0; restart < (soaks ? 40 : 5); ++restart)
        stream(1, 10);
    CHECK_EQUAL(open_descriptors(), descriptors);
    CHECK_NEAR(allocations_on(gpu), allocations, gpu.mock ? 0 : 8);
}

TEST_EACH(the_feature_is_offered_only_on_the_same_gpu, machine,
          {"same", "second_of_two", "not_cuda", "elements_elsewhere"})
{
    const Cuda gpu = mock_cuda();
    gpu.mock->devices = machine == "same" || machine == "not_cuda" ? 1 : 2;
    gpu.mock->opencl_device = machine == "same" ? 0 : 1;
    gpu.mock->elements_device = machine == "second_of_two" ? 1 : 0;
    for (const std::string element : {"oclsobel", "oclblend"}) {
        const Rig rig(join(gpu.upload, " ! ", element, " name=tested"));
        CHECK_EQUAL(offers_cuda(rig.element("tested")),
                    machine == "same" || machine == "second_of_two");
    }
}

TEST(a_gstreamer_that_cannot_export_is_not_offered_the_feature)
{
    install_mock_driver();
    guint major = 0;
    guint minor = 0;
    guint other = 0;
    gst_version(&major, &minor, &other, &other);
    if (minor >= 24)
        skip("this GStreamer can export CUDA memory");
    CHECK(!offers_cuda(Rig("oclsobel name=tested").element("tested")));
}

TEST(an_input_that_the_driver_refuses_is_read_through_the_host)
{
    const Cuda gpu = mock_cuda();
    gpu.mock->refuses_imports = true;
    const std::vector<Image> frames = noise(3);
    check_same(run(gpu.upload + in_cuda + "oclsobel", frames), run("oclsobel", frames));
}

TEST_EACH(an_output_that_cannot_be_had_gives_one_clear_error, fault, {"refused", "full"})
{
    const Cuda gpu = mock_cuda();
    (fault == "full" ? gpu.mock->is_full : gpu.mock->refuses_imports) = true;
    Rig rig("oclsobel" + in_cuda + "identity");
    CHECK_EQUAL(rig.push(Image::noise(nv12)), GST_FLOW_ERROR);
    const std::vector<std::string> errors = rig.messages(GST_MESSAGE_ERROR);
    CHECK(errors.size() == 1 && contains(errors[0], "in CUDA memory. Free some"), errors.size());
}

TEST(a_copier_takes_buffers_of_any_size_to_a_cuda_address_with_no_download)
{
    const cuda::Gpu& gpu = install_mock_driver();
    GstOclCudaCopier* copier = gst_ocl_cuda_copier_new();
    Rig rig("oclupload ! video/x-raw(memory:OpenCL)");
    for (const int width : {16, 400, 20}) {
        const Image picture = Image::noise(caps("RGBA", width, 9));
        rig.push(picture);
        const Owned<GstSample> sample = rig.pull_sample();
        GstBuffer* buffer = gst_sample_get_buffer(sample.get());
        std::vector<char> target(gst_buffer_get_size(buffer));
        CHECK(gst_ocl_cuda_copier_copy(copier, buffer, target.data(), target.size(), nullptr,
                                       nullptr));
        CHECK(gst_buffer_memcmp(picture.buffer().get(), 0, target.data(), target.size()) == 0);
    }
    CHECK(rig.context().counters().downloads == 0 && rig.context().counters().imports == 2);
    gst_ocl_cuda_copier_free(copier);
    CHECK_EQUAL(gpu.allocations.load(), 0);
}

TEST(a_copier_says_why_it_cannot_copy)
{
    install_mock_driver().opencl_device = 1;
    Rig rig("oclupload ! video/x-raw(memory:OpenCL)");
    const Image picture = Image::noise(caps("RGBA", 16, 1));
    rig.push(picture);
    const auto refusal = [](GstBuffer* buffer, std::size_t size) {
        GstOclCudaCopier* copier = gst_ocl_cuda_copier_new();
        std::vector<char> target(size);
        g_autoptr(GError) error = nullptr;
        CHECK(!gst_ocl_cuda_copier_copy(copier, buffer, target.data(), size, nullptr, &error));
        gst_ocl_cuda_copier_free(copier);
        return std::string(error->message);
    };
    CHECK(contains(refusal(picture.buffer().get(), 60), "has 64 bytes"));
    CHECK(contains(refusal(picture.buffer().get(), 64), "not one block of OpenCL memory"));
    CHECK(contains(refusal(gst_sample_get_buffer(rig.pull_sample().get()), 64),
                   "cannot share memory with CUDA"));
}

// The mock's device addresses are the host's, so numpy can stand in for PyTorch.
SLOW_TEST(the_pytorch_example_gets_each_frames_tensor)
{
    need_whole_gstreamer();
    install_mock_driver();
    std::ofstream(temporary_file("torch.py")) << R"(
from types import SimpleNamespace
import numpy
float32 = numpy.float32
cuda = SimpleNamespace(current_stream=lambda: SimpleNamespace(cuda_stream=0))
class Tensor(numpy.ndarray):
    device = "cuda"
    def data_ptr(self): return self.ctypes.data
    def mean(self, dim): return numpy.asarray(self, float).mean(dim).round(2)
def empty(shape, dtype, device): return Tensor(shape, dtype)
)";
    const auto example = [](const std::string& source) {
        return shell(join("PYTHONPATH=", temporary_file(""),
                          " /usr/bin/python3 docs/examples/to_torch.py '", source, "'"));
    };
    const Output output = example("videotestsrc num-buffers=2 pattern=blue ! " + caps("RGB", 8, 8));
    const std::string line = "cuda [1, 3, 640, 640] [0.0, 0.0, 1.0]\n";
    CHECK(output.succeeded && output.text == line + line, output.text);
    const Output failure = example("filesrc location=missing.mp4 ! decodebin");
    CHECK(!failure.succeeded && contains(failure.text, "RuntimeError"), failure.text);
}
