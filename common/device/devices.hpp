// Finding the machine's OpenCL devices and choosing one. Thread-safe.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

struct _cl_device_id;

namespace ocl {

using DeviceId = _cl_device_id*;

struct Device {
    DeviceId id;
    std::string name;
    std::string platform;
    bool is_gpu;
    bool is_cpu;
    bool is_discrete;
    std::uint64_t speed; // Compute units times MHz: it ranks devices of one kind.
};

struct Survey {
    std::vector<Device> devices;
    std::vector<std::string> skipped; // What could not be used, and why.

    /// `wish` is an index, part of a device's or platform's name, "gpu", "cpu", or empty for the
    /// best. Throws an Error that lists what there is.
    const Device& choose(const std::string& wish) const;
};

Survey survey_devices();

Device describe_device(DeviceId id);

/// `wish`, or where that is empty the value of GST_OCL_DEVICE.
std::string wish_or_default(const std::string& wish);

} // namespace ocl
