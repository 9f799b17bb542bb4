#include "device/fork.hpp"

#include "device/error.hpp"

#include <atomic>

#include <unistd.h>

namespace ocl {
namespace {

std::atomic<pid_t> first_user = 0;

} // namespace

void claim_driver()
{
    pid_t nobody = 0;
    first_user.compare_exchange_strong(nobody, getpid());
    if (is_driver_inherited())
        throw Error(Error::Kind::no_device,
                    "This process was forked from one that had already used OpenCL, and a driver "
                    "does not work after a fork. Spawn a new process instead (in Python, "
                    "multiprocessing.set_start_method(\"spawn\")), or fork before any OpenCL "
                    "element leaves the NULL state.");
}

bool is_driver_inherited() { return first_user != 0 && first_user != getpid(); }

} // namespace ocl
