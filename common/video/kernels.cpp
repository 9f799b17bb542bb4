#include "video/kernels.hpp"

#include "device/programs.hpp"
#include "video/rewriting.hpp"

#include <algorithm>
#include <utility>

namespace ocl {

Kernels::Built* Kernels::get(const Kernel& kernel, std::span<const KernelFormat> formats,
                             bool reads_images)
{
    const Traits& traits = context_.traits();
    const std::array<Define, 3> device_defines{{
        {"LANES", std::clamp(traits.lanes, kernel.least_lanes, kernel.most_lanes)},
        {"IS_CPU", traits.is_cpu},
        {"READ_IMAGES", reads_images},
    }};

    key_.assign(kernel.file)
        .append(1, '\0')
        .append(kernel.entry)
        .append(1, '\0')
        .append(kernel.text);
    for (const auto& defines : {std::span<const Define>(device_defines), {kernel.defines}})
        for (const Define& define : defines)
            key_.append(define.name).append(std::to_string(define.value));
    key_.append(reinterpret_cast<const char*>(formats.data()), formats.size_bytes());
    for (const auto& [name, format] : kernel.formats)
        key_.append(reinterpret_cast<const char*>(&format), sizeof format);

    Built& built = built_[key_];
    if (built.largest_group == 0 && built.source.empty()) {
        // PoCL takes a tenth of a second for any program, so there kernels share one if they can.
        built.source = without_unused_kernels(assemble(kernel, device_defines, formats),
                                              kernel.entry_point(), context_.device().is_cpu);
        if (traits.is_cpu)
            built.source = with_bodies_out_of_line(std::move(built.source));
        if (is_dry_run_ && context_.programs().claim_first_build(built.source)) {
            noted_sources_.push_back(built.source);
            noted_names_.emplace_back(kernel.file);
        }
    }
    if (leaves_launches_out())
        return nullptr;
    if (built.largest_group == 0) {
        const cl::Program program = context_.programs().get(std::exchange(built.source, {}),
                                                            std::string(kernel.file), before_build);
        built.kernel = cl::Kernel(program, std::string(kernel.entry_point()).c_str());
        built.largest_group =
            built.kernel.getWorkGroupInfo<CL_KERNEL_WORK_GROUP_SIZE>(context_.device_handle());
    }
    return &built;
}

std::unique_ptr<ParallelBuild> Kernels::end_dry_run()
{
    is_dry_run_ = false;
    if (noted_sources_.empty())
        return nullptr;
    return std::make_unique<ParallelBuild>(context_.programs(), std::exchange(noted_sources_, {}),
                                           std::exchange(noted_names_, {}));
}

} // namespace ocl
