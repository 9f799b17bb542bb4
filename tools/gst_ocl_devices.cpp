// Lists the OpenCL devices, marks the default, and says why anything was skipped.
#include "device/devices.hpp"
#include "device/error.hpp"

#include <iostream>

int main()
{
    try {
        const ocl::Survey survey = ocl::survey_devices();
        const ocl::Device& chosen = survey.choose(ocl::wish_or_default(""));
        int index = 0;
        for (const ocl::Device& device : survey.devices) {
            const char* kind = device.is_gpu ? "gpu" : device.is_cpu ? "cpu" : "other";
            std::cout << (&device == &chosen ? "* " : "  ") << index++ << ": " << device.name
                      << " (" << kind << ", " << device.platform << ")\n";
        }
        for (const std::string& reason : survey.skipped)
            std::cout << "  Skipped " << reason << '\n';
        std::cout << "\nThe default is marked *. Choose another with `device` or GST_OCL_DEVICE.\n";
        return 0;
    } catch (...) {
        std::cerr << ocl::current_error().what() << '\n';
        return 1;
    }
}
