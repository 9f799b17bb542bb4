// Keeps an exception with the unwinder that raised it.
//
// libgcc and libunwind, which GStreamer links, both export the _Unwind_* functions. Depending on
// the order in which a program loads its libraries, libstdc++ can raise an exception with one while
// our cleanups resume it with the other, which crashes. The linker's --wrap option therefore sends
// two symbols here, from this library and from everything that links it. Thread-safe.
#ifndef __arm__ // 32-bit Arm unwinds through another interface.

#include <cstdint>
#include <dlfcn.h>
#include <unwind.h>

namespace {

using Resume = void (*)(_Unwind_Exception*);

/// An address in the unwinder that last visited one of our frames on this thread.
thread_local void* unwinder_address = nullptr;

/// Null where the unwinder is not a shared library.
Resume resume_of_unwinder() noexcept
{
    Dl_info info{};
    if (dladdr(unwinder_address, &info) == 0)
        return nullptr;
    void* library = dlopen(info.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
    if (!library)
        return nullptr;
    const auto resume = reinterpret_cast<Resume>(dlsym(library, "_Unwind_Resume"));
    dlclose(library);
    return resume;
}

} // namespace

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming): The linker sets these.
#pragma GCC visibility push(default)
extern "C" {

_Unwind_Reason_Code __real___gxx_personality_v0(int, _Unwind_Action, std::uint64_t,
                                                _Unwind_Exception*, _Unwind_Context*);
void __real__Unwind_Resume(_Unwind_Exception*);

/// The unwinder calls this for a frame just before it runs that frame's cleanups.
[[gnu::used]] _Unwind_Reason_Code __wrap___gxx_personality_v0(int version, _Unwind_Action actions,
                                                              std::uint64_t kind,
                                                              _Unwind_Exception* exception,
                                                              _Unwind_Context* context)
{
    unwinder_address = __builtin_return_address(0);
    return __real___gxx_personality_v0(version, actions, kind, exception, context);
}

/// The cleanups end by calling this.
[[gnu::used]] void __wrap__Unwind_Resume(_Unwind_Exception* exception)
{
    const Resume resume = resume_of_unwinder();
    (resume ? resume : __real__Unwind_Resume)(exception);
}
}
#pragma GCC visibility pop
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

#endif
