// Lists the OpenCL devices, marks the default, and says why anything was skipped. With --check it
// tries the elements on one of them.
#include "check/check.hpp"
#include "device/devices.hpp"
#include "device/error.hpp"

#include <gst/gst.h>

#include <iostream>

namespace {

constexpr const char* usage =
    R"(Usage: gst-ocl-devices [--check [--device DEVICE] [ELEMENT...]]

Lists the OpenCL devices. With --check, it runs every element, or those that are
named, and compares their pictures with known values. DEVICE is an index, part
of a name, gpu or cpu.
)";

void list_devices()
{
    const ocl::Survey survey = ocl::survey_devices();
    const ocl::Device& chosen = survey.choose(ocl::wish_or_default(""));
    int index = 0;
    for (const ocl::Device& device : survey.devices) {
        const char* kind = device.is_gpu ? "gpu" : device.is_cpu ? "cpu" : "other";
        std::cout << (&device == &chosen ? "* " : "  ") << index++ << ": " << device.name << " ("
                  << kind << ", " << device.platform << ")\n";
    }
    for (const std::string& reason : survey.skipped)
        std::cout << "  Skipped " << reason << '\n';
    std::cout << "\nThe default is marked *. Choose another with `device` or GST_OCL_DEVICE.\n";
}

/// The exit status.
int run(std::vector<std::string> words)
{
    if (words.empty()) {
        list_devices();
        return 0;
    }
    if (words.size() == 2 && words[0] == ocl::check::child_option) {
        gst_init(nullptr, nullptr);
        ocl::check::check_element(words[1]);
        return 0;
    }
    if (words[0] == "--help") {
        std::cout << usage;
        return 0;
    }

    const bool names_device = words.size() >= 3 && words[1] == "--device";
    std::vector<std::string> elements(words.begin() + (names_device ? 3 : 1), words.end());
    if (words[0] != "--check" || (!elements.empty() && elements[0].starts_with('-'))) {
        std::cerr << usage;
        return 2;
    }
    if (names_device)
        g_setenv("GST_OCL_DEVICE", words[2].c_str(), TRUE);
    gst_init(nullptr, nullptr);
    const ocl::Device device = ocl::survey_devices().choose(ocl::wish_or_default(""));
    return ocl::check::check_device(device, std::move(elements)) ? 0 : 1;
}

} // namespace

int main(int count, char** words)
{
    try {
        return run({words + 1, words + count});
    } catch (...) {
        std::cerr << ocl::current_error().what() << '\n';
        return 1;
    }
}
