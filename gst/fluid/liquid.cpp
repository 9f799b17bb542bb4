#include "fluid/liquid.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

namespace ocl {
namespace {

/// In cells and seconds.
struct Physics {
    float step, sound_speed, gravity, viscosity, cohesion;
    float stir, flow_rate;
};

constexpr int particle_planes = 8;
constexpr int widest_load = 16; // Floats that a kernel may read from the last particle on.

Tank tank_for(int count, double width, const Block& block)
{
    const double cell = std::sqrt(block.width * block.height / count) / Liquid::spacing;
    return {float(width / cell), float(1 / cell), count, count + widest_load};
}

/// Spreads the bits of x over the even bits of a Morton code.
int spread(int x) { return x == 0 ? 0 : spread(x >> 1) << 2 | (x & 1); }

/// In heights per second. The bottom of a pool that is a quarter deep is then squeezed by 2%.
double sound_speed(const Forces& forces)
{
    return std::sqrt(std::max(std::abs(forces.gravity), Forces::usual_gravity) * 0.25 / 0.02);
}

template <class... Values>
void launch(Recorder& run, const char* entry, int items, const Values&... values)
{
    run.launch({"fluid/liquid", {}, entry}, {items, 1, 64, 1, Oversized::keeps_items}, values...);
}

} // namespace

OCL_MIRROR(Tank, "fluid/tank", tank_shape, width, height, count, plane);
OCL_MIRROR(Physics, "fluid/liquid", physics, step, sound_speed, gravity, viscosity, cohesion, stir,
           flow_rate);

int Liquid::checked_count(const Context& context, int count)
{
    // More would take many seconds a frame, or the nodes of their BVH would not fit in a buffer.
    const Traits& traits = context.traits();
    const auto most = std::min(std::size_t(std::min(traits.compute_units, 16)) * 250'000,
                               traits.largest_buffer / 64);
    if (std::size_t(count) > most)
        throw Error(Error::Kind::settings, std::to_string(count) + " particles are too many for " +
                                               context.device().name + ". Set `particles` to " +
                                               std::to_string(most) +
                                               " or fewer, or choose another `device`.");
    return count;
}

Liquid::Liquid(Recorder& run, int count, double tank_width, const Block& block)
    : tank_(tank_for(count, tank_width, block)),
      cells_(spread(int(tank_.width)) + 2 * spread(int(tank_.height)) + 1), order_(run, count),
      sort_(run, count),
      particles_(run.context().allocate(sizeof(float) * particle_planes * tank_.plane)),
      moved_(run.context().allocate(particles_->size())),
      cell_starts_(run.context().allocate(sizeof(int) * (cells_ + 1)))
{
    const std::array corner{float(block.left * tank_.height), float(block.bottom * tank_.height)};
    const int columns = std::max(int(std::lround(block.width * tank_.height / spacing)), 1);
    launch(run, "fill_block", count, into(moved_), into(order_.keys), into(order_.values), tank_,
           corner, columns);
    arrange(run);
}

double Liquid::step_length(const Forces& forces) const
{
    // Sound must cross under a cell in a step, and so must the momentum that viscosity spreads.
    const double cell = 1 / tank_.height;
    const double sound_rate = sound_speed(forces) / (0.5 * cell);
    const double viscous_rate = forces.viscosity / (0.1 * cell * cell);
    return 1 / std::max(sound_rate + viscous_rate, 120.0);
}

void Liquid::advance(Recorder& run, double seconds, const Forces& forces, const Flow* flow,
                     double flow_seconds)
{
    const double step = step_length(forces);
    const float height = tank_.height;
    const Physics physics{.step = float(step),
                          .sound_speed = float(sound_speed(forces) * height),
                          .gravity = float(forces.gravity * height),
                          .viscosity = float(forces.viscosity * height * height),
                          .cohesion = float(Forces::usual_gravity * height),
                          .stir = flow ? float(forces.stir) : 0,
                          .flow_rate = float(1 / flow_seconds)};
    const Flow& given = flow ? *flow : Flow{};
    const std::array frame_size{float(given.width), float(given.height)};
    for (seconds_left_ += seconds; seconds_left_ >= step; seconds_left_ -= step) {
        launch(run, "move_particles", tank_.count, into(moved_), into(order_.keys),
               into(order_.values), particles_, cell_starts_, tank_, physics, given.layout,
               given.vectors, given.patches, frame_size);
        arrange(run);
    }
}

void Liquid::arrange(Recorder& run)
{
    sort_.sort(run, order_, std::bit_width(unsigned(cells_ - 1)));
    launch(run, "reorder", tank_.plane, into(particles_), into(cell_starts_), moved_, order_.keys,
           order_.values, tank_, cells_);
    launch(run, "find_densities", tank_.plane, into(particles_), cell_starts_, tank_);
}

} // namespace ocl
