// A user's OpenCL C kernel: its program and its parameters. For one thread at a time.
#pragma once

#include "device/context.hpp"
#include "device/opencl.hpp"
#include "user_kernel/user_source.hpp"

#include <string>
#include <vector>

namespace ocl {

class UserKernel {
public:
    /// What a parameter is given.
    enum class Role { source, destination, previous, feedback, state, number };

    struct Memories {
        const cl::Image2D &source, &destination, &previous, &feedback;
        const cl::Buffer& state;
    };

    /// `entry` may be empty if there is only one kernel. Throws an Error with the compiler's log.
    UserKernel(Context& context, const UserSource& source, const std::string& entry);

    /// Takes a value for every parameter that is not filled in, or throws and changes nothing.
    void set_arguments(std::string_view text);

    bool takes(Role role) const;

    /// Ready to be launched.
    const cl::Kernel& bind(const Memories& memories, double time, std::int64_t frame);

    /// The group that the kernel demands, if any. Throws if it does not divide the size.
    cl::NDRange group_for(std::size_t width, std::size_t height) const;

private:
    struct Parameter {
        std::string name;
        std::string type;
        Role role;
        std::vector<std::byte> value; // Empty where it is filled in.
    };

    Parameter describe(cl_uint index) const;

    cl::Kernel kernel_;
    std::string title_;
    std::vector<Parameter> parameters_;
    std::array<std::size_t, 3> group_{};
};

} // namespace ocl
