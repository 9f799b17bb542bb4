// A liquid in a rectangular tank, by smoothed particle hydrodynamics in two dimensions. Its state
// stays on the device. For one thread at a time, with one recorder.
//
// Lengths are in heights of the tank and y points down. On the device they are in cells: see
// kernels/fluid/tank.cl.
#pragma once

#include "fluid/radix_sort.hpp"
#include "shared/flow/flow.hpp"

namespace ocl {

/// Where the liquid starts, at rest.
struct Block {
    double left, bottom, width, height;
};

struct Forces {
    static constexpr double usual_gravity = 2;

    double gravity = usual_gravity; // In heights per second squared.
    double viscosity = 0;           // Kinematic, in heights squared per second.
    double stir = 0;                // The liquid is pushed up to this multiple of the flow's speed.
};

struct Tank {
    float width, height; // In cells.
    int count;           // Of particles.
    int plane;           // Floats from one of their quantities to the next.
};

class Liquid {
public:
    /// Cells between neighbouring particles at rest.
    static constexpr double spacing = 0.4;

    /// Gives `count` back, or throws if so many particles are too many for the device.
    static int checked_count(const Context& context, int count);

    Liquid(Recorder& run, int count, double tank_width, const Block& block);

    /// The seconds that a step takes the liquid forward: as many as leave it stable.
    double step_length(const Forces& forces) const;

    /// Takes the steps that fit into `seconds`, and keeps the rest for the next call. `flow`, if it
    /// is given, covers the tank and took `flow_seconds`.
    void advance(Recorder& run, double seconds, const Forces& forces, const Flow* flow = nullptr,
                 double flow_seconds = 1);

    const Tank& tank() const { return tank_; }

    /// The particles' Morton codes in ascending order, and their planes in that order.
    const StorageRef& codes() const { return order_.keys; }
    const StorageRef& particles() const { return particles_; }

private:
    /// Takes the particles from `moved_` to `particles_`, and finds their cells and densities.
    void arrange(Recorder& run);

    Tank tank_;
    int cells_; // One more than the highest code.
    Pairs order_;
    RadixSort sort_;
    StorageRef particles_;
    StorageRef moved_;
    StorageRef cell_starts_;
    double seconds_left_ = 0;
};

} // namespace ocl
