// Turns a kernel file into the source of a program. Thread-safe.
#pragma once

#include "video/format.hpp"

#include <bit>
#include <span>
#include <string>
#include <string_view>

namespace ocl {

/// A compile-time number of a kernel. Each set of values is a program of its own, so anything that
/// can be animated belongs in an argument instead.
struct Define {
    template <class Value> Define(const char* name, Value value) : name(name), value(int(value)) {}

    const char* name;
    int value;
};

struct Kernel {
    std::string_view file; // Under kernels/, without ".cl".
    std::vector<Define> defines = {};
    std::string_view entry = {}; // By default the file's name, without its folder.
    std::string_view text = {};  // The file's contents, where it is not embedded in this library.
    int most_lanes = 16;         // Traits::register_lanes suits a kernel with many live values.
    int least_lanes = 4;         // More only for a kernel that is launched with a Range of its own.

    /// Constants for frames that the kernel finds in a table, rather than among its parameters.
    std::vector<std::pair<const char*, KernelFormat>> formats = {};

    std::string_view entry_point() const
    {
        return entry.empty() ? file.substr(file.rfind('/') + 1) : entry;
    }
};

struct EmbeddedFile {
    std::string_view path;
    std::string_view text;
};

/// The files of kernels/lib and kernels/core, from tools/embed-kernels.
std::span<const EmbeddedFile> library_kernels();

/// Lets kernels be named by, and include, a plugin's own files. They must last for good.
void add_kernel_files(std::span<const EmbeddedFile> files);

/// `formats` are those of the entry point's SOURCE and TARGET parameters, in order.
std::string assemble(const Kernel& kernel, std::span<const Define> device_defines,
                     std::span<const KernelFormat> formats);

/// Where a member lies in its struct, in bytes.
struct MemberPlace {
    std::ptrdiff_t offset;
    std::size_t size;
};

template <class Struct, class... Members>
std::vector<MemberPlace> member_places(const Struct& whole, const Members&... members)
{
    const auto address = [](const auto& part) { return reinterpret_cast<const char*>(&part); };
    return {{address(members) - address(whole), sizeof(Members)}...};
}

/// For OCL_MIRROR. `names` are those of the members, separated by commas. Always returns true.
bool add_mirror(std::string_view file, std::string_view name, std::size_t size, const char* names,
                const std::vector<MemberPlace>& members);

} // namespace ocl

/// Says that the struct `name` in a kernel `file` has the layout of `Type`, whose members follow:
///
///     OCL_MIRROR(Padding, "filters/bilateral", padding, stride, plane_size, left, top);
///
/// A program that includes the file then fails to build if the two structs differ in size, or if a
/// member of the same name differs in offset or size. Put it at namespace scope in a .cpp file. The
/// structured binding is there to refuse a list that leaves a member out.
#define OCL_MIRROR(Type, file, name, ...)                                                          \
    [[maybe_unused]] static const bool name##_is_mirrored = [] {                                   \
        struct Probe : Type {                                                                      \
            auto probe_places() const { return ocl::member_places(*this, __VA_ARGS__); }           \
        };                                                                                         \
        const auto probe = std::bit_cast<Probe>(std::array<std::byte, sizeof(Probe)>{});           \
        [[maybe_unused]] const auto& [__VA_ARGS__] = static_cast<const Type&>(probe);              \
        return ocl::add_mirror(file, #name, sizeof(Type), #__VA_ARGS__, probe.probe_places());     \
    }()
