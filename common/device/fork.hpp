// A driver's threads do not survive fork(), so a child that called it would wait for ever.
// Thread-safe, and free of locks, which a child may have inherited while they were held.
#pragma once

namespace ocl {

/// Call it before using OpenCL. It throws in a child of a process that has called it.
void claim_driver();

/// Whether this process inherited a driver that it must not call, even to release something.
bool is_driver_inherited();

} // namespace ocl
