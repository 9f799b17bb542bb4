#include "fluid/liquid.hpp"

#include "fluid/device.hpp"

#include <numbers>
#include <random>

using namespace test;

namespace {

struct Particle {
    double x, y, u, v; // In heights of the tank, and seconds.
};

std::vector<Particle> particles_of(ocl::Recorder& run, const ocl::Liquid& liquid)
{
    const auto [width, height, count, plane] = liquid.tank();
    const std::vector<float> planes = contents<float>(run, liquid.particles(), 4UL * plane);
    std::vector<Particle> particles;
    for (int at = 0; at < count; ++at)
        particles.push_back({planes[at] / height, planes[plane + at] / height,
                             planes[2 * plane + at] / height, planes[3 * plane + at] / height});
    return particles;
}

/// Particles in a unit of area around a place, by a Gaussian, which the liquid itself does not use.
double number_density(const std::vector<Particle>& particles, double x, double y, double sigma)
{
    double sum = 0;
    for (const Particle& particle : particles)
        sum += std::exp(-0.5 * std::pow(std::hypot(particle.x - x, particle.y - y) / sigma, 2));
    return sum / (2 * std::numbers::pi * sigma * sigma);
}

constexpr double water = 4e-4; // The element's default viscosity.

} // namespace

TEST_EACH(a_liquid_at_rest_is_within_three_percent_of_its_rest_density, gravity,
          slow_except({"2"}, {"2", "20"}))
{
    constexpr int count = 2500;
    ocl::Recorder run(fluid_device());
    ocl::Liquid liquid(run, count, 1, {0.25, 1, 0.5, 0.5});
    const double pull = std::stod(gravity);
    const double time_scale = std::sqrt(2 / pull);
    liquid.advance(run, 3 * time_scale, {.gravity = pull, .viscosity = 0.01 / time_scale});
    liquid.advance(run, 1 * time_scale, {.gravity = pull, .viscosity = water});

    const std::vector<Particle> particles = particles_of(run, liquid);
    for (const Particle& particle : particles) {
        CHECK(particle.y > 0.735, "a particle is above the pool, at ", particle.y);
        CHECK(std::hypot(particle.u, particle.v) * time_scale < 0.05, particle.u, ", ", particle.v);
    }
    for (int column = 1; column < 10; ++column)
        for (const double y : {0.81, 0.85, 0.9, 0.95})
            CHECK_NEAR(number_density(particles, 0.1 * column, y, 0.015) / (4 * count), 1, 0.03);
}

// Martin and Moyce, Phil. Trans. R. Soc. A 244 (1952), table 2, as the Ocellaris solver quotes it:
// a column of width a and height 2a. The front is at Z = x / a at the time T = t sqrt(2g / a).
TEST(a_dam_breaks_as_martin_and_moyce_measured)
{
    constexpr std::array<std::array<double, 2>, 15> measured{{{0.41, 1.11},
                                                              {0.84, 1.22},
                                                              {1.19, 1.44},
                                                              {1.43, 1.67},
                                                              {1.63, 1.89},
                                                              {1.83, 2.11},
                                                              {1.98, 2.33},
                                                              {2.20, 2.56},
                                                              {2.32, 2.78},
                                                              {2.51, 3.00},
                                                              {2.65, 3.22},
                                                              {2.83, 3.44},
                                                              {2.98, 3.67},
                                                              {3.11, 3.89},
                                                              {3.33, 4.11}}};
    constexpr double a = 0.2;
    constexpr int columns = 40;
    ocl::Recorder run(fluid_device());
    ocl::Liquid liquid(run, 2 * columns * columns, 6 * a, {0, 1, a, 2 * a});
    const ocl::Forces forces{.viscosity = water};

    for (double before = 0; const auto& [time, front] : measured) {
        liquid.advance(run, (time - before) / std::sqrt(2 * forces.gravity / a), forces);
        before = time;
        const double furthest = std::ranges::max(particles_of(run, liquid), {}, &Particle::x).x;
        // The simulated front leads at first, by up to 11%, and later keeps within 4%.
        CHECK_NEAR((furthest / a + 0.5 / columns) / front, 1, time < 2 ? 0.13 : 0.06);
    }
}

TEST(it_falls_freely_and_the_frame_rate_makes_no_difference)
{
    ocl::Recorder run(fluid_device());
    const auto after_half_a_second = [&](int frames) {
        ocl::Liquid liquid(run, 400, 1, {0.3, 0.5, 0.4, 0.4});
        for (int frame = 0; frame < frames; ++frame)
            liquid.advance(run, 0.5 / frames, {});
        return particles_of(run, liquid);
    };
    const std::vector<Particle> particles = after_half_a_second(1);
    double centre = 0;
    for (const Particle& particle : particles)
        centre += particle.y / 400;
    CHECK_NEAR(centre, 0.3 + 0.5 * ocl::Forces::usual_gravity * 0.25, 0.005);
    CHECK(std::ranges::equal(particles, after_half_a_second(500), {}, &Particle::y, &Particle::y));
}

TEST(it_stays_finite_and_inside_under_any_flow_and_forces)
{
    ocl::Recorder run(fluid_device());
    ocl::Flow flow;
    flow.width = flow.height = 16;
    flow.layout = {{16, 16}, {1, 1}};
    std::vector<float> vectors(2UL * flow.layout.vectors.plane);
    const std::array<float, 8> wild{NAN, INFINITY, -1e30F, 1e-30F, 0, 9, -9, 3};
    std::ranges::generate(vectors,
                          [&, random = std::mt19937()]() mutable { return wild[random() % 8]; });
    flow.vectors = run.table(vectors);
    flow.patches = run.table(std::vector<float>(3UL * flow.layout.patches.plane, 1));

    for (const auto& [count, width] : {std::pair{1, 8.0}, {2, 0.125}, {300, 1.0}})
        for (const ocl::Forces& forces : {ocl::Forces{20, 0, 20}, {-20, 0.02, 20}, {0, 0, 20}}) {
            ocl::Liquid liquid(run, count, width, {0, 0.5, width / 2, 0.5});
            for (const double flow_seconds : {1e-9, 0.03, 1e3})
                liquid.advance(run, 0.15, forces, &flow, flow_seconds);
            for (const auto& [x, y, u, v] : particles_of(run, liquid))
                CHECK(x > 0 && x < width && y > 0 && y < 1 && std::hypot(u, v) < 10, x, ", ", y);
        }
}
