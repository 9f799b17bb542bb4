// For tests that call the fluid's parts directly.
#pragma once

#include "support/rig.hpp"
#include "video/recorder.hpp"

namespace test {

/// The default device, with the plugin loaded for the sake of its kernels.
inline std::shared_ptr<ocl::Context> fluid_device()
{
    CHECK(Owned<GstElement>(gst_element_factory_make("oclfluid", nullptr)));
    return ocl::Context::shared(ocl::survey_devices().choose(ocl::wish_or_default("")));
}

template <class T> void fill(const ocl::StorageRef& buffer, const std::vector<T>& values)
{
    const ocl::Mapped<T> mapped(buffer);
    std::ranges::copy(values, mapped.begin());
}

template <class T>
std::vector<T> contents(ocl::Recorder& run, const ocl::StorageRef& buffer, std::size_t count)
{
    run.submit();
    const ocl::Mapped<const T> mapped(buffer);
    return {mapped.data(), mapped.data() + count};
}

} // namespace test
