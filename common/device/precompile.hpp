// PoCL makes a kernel's machine code at its first launch, and meanwhile launches no other kernel in
// the whole process. So a background build has another process put that code in PoCL's cache first.
#pragma once

#include <string>

namespace ocl {

/// While one of these lives, the programs that its thread builds on PoCL are precompiled.
class Precompiling {
public:
    Precompiling();
    Precompiling(const Precompiling&) = delete;
    Precompiling& operator=(const Precompiling&) = delete;
    ~Precompiling();

    /// Runs gst-ocl-precompile and waits for it, if this thread should. Failure only costs a pause.
    static void if_wanted(const std::string& platform, const std::string& device,
                          const char* options, const std::string& source);
};

} // namespace ocl
