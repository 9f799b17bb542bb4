#include "motion/track.hpp"

#include <cmath>

namespace ocl {
namespace {

constexpr double brisk_interval = 0.4; // In seconds. Few movers change course much within it.

/// At about one frame a second even a large clock changes in each frame, as a mover does.
bool may_be_text(const Rectangle& box, const Moment& now)
{
    const bool ticks_along = now.interval > brisk_interval && !is_slow_camera(now.interval);
    return is_text_sized(box, now.grid) ||
           (ticks_along && box.height <= now.grid.shorter_side() / 6);
}

int rounded(double value) { return int(std::lround(value)); }

Rectangle shifted(const Rectangle& box, Point pixels)
{
    return {box.x + rounded(pixels.real()), box.y + rounded(pixels.imag()), box.width, box.height};
}

/// Moves `box` no more than it must to lie within `outer`, or to cover it where that is smaller.
Rectangle nested(const Rectangle& box, const Rectangle& outer)
{
    const auto place = [](int start, int size, int outer_start, int outer_size) {
        const auto [low, high] = std::minmax({outer_start, outer_start + outer_size - size});
        return std::clamp(start, low, high);
    };
    return {place(box.x, box.width, outer.x, outer.width),
            place(box.y, box.height, outer.y, outer.height), box.width, box.height};
}

Rectangle blended(const Rectangle& from, const Rectangle& to, double amount)
{
    const auto blend = [&](int a, int b) { return rounded(std::lerp(a, b, amount)); };
    const int x = blend(from.x, to.x);
    const int y = blend(from.y, to.y);
    return {x, y, blend(from.x + from.width, to.x + to.width) - x,
            blend(from.y + from.height, to.y + to.height) - y};
}

Point centre_of(const Rectangle& box)
{
    return {box.x + box.width / 2.0, box.y + box.height / 2.0};
}

/// The share of the way that a value which settles in `seconds` goes in `elapsed`.
double settled(double elapsed, double seconds) { return 1 - std::exp(-elapsed / seconds); }

} // namespace

Track::Track(const MovingRegion& region, const Moment& now, bool may_be_clock)
    : box(region.box), swept(box), seen_at(now.time), alone_at(now.time), first_sighting_(box),
      sighting_(box), travel_(box), began_at_(now.time - now.interval),
      least_sightings_(is_slow_camera(now.interval) ? 1 : 2)
{
    weigh(region, now, is_slow_camera(now.interval) && !may_be_clock ? 1 : 0);
}

Rectangle Track::expected(const Moment& now) const
{
    const double elapsed = now.time - seen_at;
    return elapsed > now.interval + 0.25 ? box : shifted(box, velocity_ * elapsed);
}

void Track::see(const MovingRegion& region, const Moment& now)
{
    // One disturbed frame must not blow a mover's box up.
    if (id && region.box.area() > 3 * box.area() && !is_slow_camera(now.interval) &&
        alone_at == seen_at)
        return coast(region, now);

    const double elapsed = now.time - seen_at;
    // Chance sightings, as of raindrops, may line up but do not keep their pace.
    if (sightings_ >= 2 && now.interval <= brisk_interval &&
        expected(now).within(region.box).is_empty())
        travel_ = Travel(region.box);
    const Point step = centre_of(region.box) - centre_of(sighting_);
    velocity_ += (step / elapsed - velocity_) * std::max(settled(elapsed, 0.5), 1.0 / sightings_);

    // The first sightings also show the place that a mover has left, and are best forgotten.
    if (sightings_ <= 2 && !region.is_gradual && 5 * region.box.area() > 2 * box.area())
        box = region.box;
    // A mover that slows down shows less and less of itself, so the box is slow to follow that.
    const bool is_partial = 2 * region.box.area() < box.area();
    box = blended(nested(box, region.box).joined(region.box), region.box,
                  settled(now.interval, !is_partial         ? 0.2
                                        : region.is_gradual ? 10
                                                            : 2))
              .within(now.grid.frame);
    swept = swept.joined(region.box);
    sighting_ = region.box;
    seen_at = alone_at = now.time;
    ++sightings_;
    // On a slow camera one advance is enough, so it must be more than a digit's change of shape.
    const int stride =
        is_slow_camera(now.interval) ? std::min(box.width, box.height) : now.grid.cell_size;
    weigh(region, now, travel_.advances_to(region.box, stride));
}

void Track::coast(const MovingRegion& shared, const Moment& now)
{
    box = sighting_ = nested(expected(now), shared.box);
    seen_at = moved_at = proved_at_ = now.time;
    visit(shared.zones, now);
}

void Track::shift(Point pixels) { box = shifted(box, pixels); }

void Track::weigh(const MovingRegion& region, const Moment& now, int advances)
{
    // Until a small track is a second old, one sighting as a speck marks it as one.
    is_speck_ = region.is_speck ||
                (is_speck_ && is_text_sized(region.box, now.grid) && now.time - began_at_ < 1);
    is_gradual_ = region.is_gradual;
    seen_for_ += now.interval;

    const bool is_doubtful = is_speck_ || region.may_be_cluster || may_be_text(region.box, now);
    if (!is_doubtful || (travels(region, now, advances) && !acts_like_weather(region, now)))
        proved_at_ = now.time;
    if (proved_at_ >= 0 && now.time - proved_at_ <= std::max(1.0, 2.5 * now.interval))
        moved_at = now.time;
    visit(region.zones, now);
}

bool Track::travels(const MovingRegion& region, const Moment& now, int advances) const
{
    if (is_gradual_ && !now.has_flakes && now.time - began_at_ >= (is_speck_ ? 1 : 0.5))
        return true;
    if (now.interval <= brisk_interval)
        return advances >= 3;
    return advances >=
           (is_text_sized(region.box, now.grid) && !is_slow_camera(now.interval) ? 2 : 1);
}

bool Track::acts_like_weather(const MovingRegion& region, const Moment& now) const
{
    // A speck that falls waits to see whether others do, and longer if it is tiny. Chance clusters
    // come and go.
    const double age = now.time - began_at_;
    const double wait = std::max(box.width, box.height) <= 5 * now.grid.cell_size ? 1 : 0.4;
    const bool is_steady = sightings_ >= 6 && seen_for_ >= std::max(0.3, 0.6 * age);
    return (is_falling_speck(now.grid) && (now.has_flakes || age < wait)) ||
           (region.may_be_cluster && now.interval <= brisk_interval && !is_steady);
}

void Track::visit(const std::vector<std::string>& zones, const Moment& now)
{
    for (const std::string& zone : zones)
        if (const auto known = std::ranges::find(visits_, zone, &Visit::zone);
            known != visits_.end())
            known->seen_at = now.time;
        else
            visits_.push_back({zone, now.time - now.interval, now.time});
    std::erase_if(visits_, [&](const Visit& visit) { return now.time - visit.seen_at > 0.25; });
}

bool Track::is_mover(double least_duration) const
{
    return moved_at == seen_at && (sightings_ >= least_sightings_ || least_duration == 0);
}

std::vector<std::string> Track::zones_visited_for(double least_duration) const
{
    std::vector<std::string> zones;
    for (const Visit& visit : visits_)
        if (is_within(least_duration, visit.seen_at - visit.began_at))
            zones.push_back(visit.zone);
    return zones;
}

bool Track::is_falling_speck(const BlockGrid& grid) const
{
    return is_speck_ &&
           velocity_.imag() > std::max(0.2 * std::abs(velocity_.real()), 0.015 * grid.frame.height);
}

bool Track::is_lost(const Moment& now) const
{
    // Something slow shows only now and then.
    return !now.is_just_after(seen_at) && !(is_gradual_ && now.time - seen_at <= 1);
}

bool Track::is_fixture(const Moment& now) const
{
    return proved_at_ < 0 && sightings_ >= 2 && now.time - began_at_ >= 2 &&
           may_be_text(swept, now) && !sighting_.within(first_sighting_).is_empty();
}

bool Track::moves_with(const Track& other) const
{
    return std::abs(velocity_ - other.velocity_) <=
           0.5 * std::max(std::abs(velocity_), std::abs(other.velocity_));
}

bool Track::is_part_of(const Track& other, const Moment& now) const
{
    constexpr double longest_crossing = 2;
    const double life = alone_at - began_at_;
    return now.time - alone_at > std::min(moves_with(other) ? life / 2 : life, longest_crossing);
}

} // namespace ocl
