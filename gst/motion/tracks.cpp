#include "motion/tracks.hpp"

#include <cmath>

namespace ocl {
namespace {

constexpr std::size_t most_tracks = 4 * most_regions;

/// The share of `box` that `other` covers.
double covered(const Rectangle& box, const Rectangle& other)
{
    return double(box.within(other).area()) / double(std::max<std::int64_t>(box.area(), 1));
}

double most_covered(const Rectangle& box, const std::vector<MovingRegion>& regions)
{
    double most = 0;
    for (const MovingRegion& region : regions)
        most = std::max(most, covered(box, region.box));
    return most;
}

/// Moves the outermost tracks to the edges of the region that they share, since some mover is at
/// each edge. A region far larger than they are is a disturbed frame, and tells nothing.
void spread_over(const Rectangle& region, const std::vector<Track*>& tracks)
{
    std::int64_t area = 0;
    for (const Track* track : tracks)
        area += track->box.area();
    if (region.area() > 3 * area)
        return;
    for (const auto& axis :
         {std::pair{&Rectangle::x, &Rectangle::width}, {&Rectangle::y, &Rectangle::height}}) {
        const auto start = [&](const Track* track) { return track->box.*axis.first; };
        const auto end = [&](const Track* track) { return start(track) + track->box.*axis.second; };
        Rectangle& first = std::ranges::min(tracks, {}, start)->box;
        Rectangle& last = std::ranges::max(tracks, {}, end)->box;
        if (&first == &last)
            first.*axis.second = region.*axis.second;
        first.*axis.first = region.*axis.first;
        last.*axis.first = region.*axis.first + region.*axis.second - last.*axis.second;
    }
}

/// The pixels between two boxes.
double gap_between(const Rectangle& a, const Rectangle& b)
{
    const Rectangle both = a.within(b);
    return std::hypot(std::min(both.width, 0), std::min(both.height, 0));
}

/// Whether `box` belongs to the mover that is expected in `whole`, and of which `part` is seen. Two
/// large parts that draw apart are two movers.
bool is_other_part(const Rectangle& box, const Rectangle& part, const Rectangle& whole)
{
    const int side = std::max(part.width, part.height);
    const int margin = std::max(whole.width, whole.height) / 6;
    return covered(box, whole.grown(margin, margin)) >= 0.6 &&
           (2 * gap_between(box, part) <= side || 8 * box.area() < whole.area());
}

bool has_left_the_frame(const Rectangle& box, const Rectangle& expected, const ChangeMap& map)
{
    const int margin = map.grid.block_size();
    // A mover that fills the frame looks like a pan.
    bool is_there = map.grid.frame.contains(expected.grown(margin, margin)) ||
                    4 * box.area() > 3 * map.grid.frame.area();
    map.grid.each_block_in(box, [&](int index) { is_there |= map.blocks[index].drift > map.weak; });
    return !is_there;
}

} // namespace

bool Tracks::is_on_fixture(const MovingRegion& region, const Moment& now)
{
    // The minutes and the date change seldom, and only a slow camera would count one such change.
    const int cell = now.grid.cell_size;
    for (Fixture& fixture : fixtures_) {
        const Rectangle own = fixture.box.grown(2 * cell, cell);
        if (own.contains(region.box))
            fixture.seen_at = now.time;
        if (own.grown(is_slow_camera(now.interval) ? 16 * fixture.box.height : 0, 0)
                .contains(region.box))
            return true;
    }
    return false;
}

/// Movers that cross keep their ids, unless they stay together. Says whether it took the region.
bool Tracks::share(const MovingRegion& region, const std::vector<MovingRegion>& all,
                   const Moment& now)
{
    const auto shares = [&](const Track& track) {
        const Rectangle expected = track.expected(now);
        const double least = track.alone_at < track.seen_at ? 0.25 : 0.5;
        return track.id && track.seen_at < now.time && now.is_just_after(track.moved_at) &&
               covered(expected, region.box) > std::max(least, 0.99 * most_covered(expected, all));
    };
    std::vector<Track*> sharers;
    for (Track& track : tracks_)
        if (shares(track))
            sharers.push_back(&track);
    std::ranges::sort(sharers, {}, &Track::id);
    std::erase_if(sharers, [&, eldest = sharers.empty() ? nullptr : sharers.front()](Track* track) {
        track->is_absorbed = track != eldest && track->is_part_of(*eldest, now);
        return track->is_absorbed;
    });

    const bool is_shared = sharers.size() > 1;
    if (is_shared) {
        for (Track* track : sharers)
            track->coast(region, now);
        spread_over(region.box, sharers);
    }
    std::erase_if(tracks_, std::mem_fn(&Track::is_absorbed));
    return is_shared;
}

Track* Tracks::nearest_to(const MovingRegion& region, const std::vector<MovingRegion>& all,
                          const Moment& now, const std::vector<Track*>& taken)
{
    const double reach = now.grid.frame.width * (0.03 + 0.3 * now.interval);
    Track* best = nullptr;
    double least_cost = INFINITY;
    for (Track& track : tracks_) {
        const Rectangle expected = track.expected(now);
        const double gap = gap_between(expected, region.box);
        const bool was_just_seen = now.time - track.seen_at < 1.5 * now.interval;
        if (track.seen_at == now.time || std::ranges::count(taken, &track) > 0 ||
            gap > (was_just_seen ? reach : now.grid.block_size()) ||
            (gap > 0 && most_covered(expected, all) > 0))
            continue;
        const double overlap = covered(expected.joined(region.box), expected.within(region.box));
        const double cost = gap / reach - overlap - (track.id && gap == 0 ? 1 : 0);
        if (cost < least_cost) {
            least_cost = cost;
            best = &track;
        }
    }
    return best;
}

void Tracks::match(const std::vector<MovingRegion>& regions, const Moment& now)
{
    std::vector<MovingRegion> own;
    for (const MovingRegion& region : regions)
        if (!is_on_fixture(region, now) && !share(region, regions, now))
            own.push_back(region);

    std::vector<Track*> taken;
    std::vector<MovingRegion> sightings;
    std::vector<MovingRegion> strangers;
    for (const MovingRegion& region : own) {
        std::size_t whole = 0;
        while (whole < taken.size() &&
               !is_other_part(region.box, sightings[whole].box, taken[whole]->expected(now)))
            ++whole;
        if (whole < taken.size()) {
            sightings[whole].box = sightings[whole].box.joined(region.box);
            for (const std::string& zone : region.zones)
                if (std::ranges::count(sightings[whole].zones, zone) == 0)
                    sightings[whole].zones.push_back(zone);
        } else if (Track* track = nearest_to(region, own, now, taken)) {
            taken.push_back(track);
            sightings.push_back(region);
        } else {
            strangers.push_back(region);
        }
    }
    for (std::size_t index = 0; index < taken.size(); ++index)
        taken[index]->see(sightings[index], now);

    // A slow camera's clock changes in its first pair of frames, or else is at the top or bottom.
    const Rectangle middle = now.grid.frame.grown(0, -now.grid.frame.height / 8);
    for (const MovingRegion& region : strangers)
        if (tracks_.size() < most_tracks)
            tracks_.emplace_back(region, now, !has_begun_ || covered(region.box, middle) < 0.5);
}

/// A few flakes make no weather, but no pair of headlights lies so far apart.
void Tracks::watch_for_flakes(const Moment& now)
{
    std::optional<Rectangle> all;
    for (const Track& track : tracks_)
        if (track.is_falling_speck(now.grid))
            all = all.value_or(track.box).joined(track.box);
    if (all && std::max(all->width, all->height) > now.grid.frame.width / 4)
        flakes_until_ = now.time + 5;
}

void Tracks::retire(const ChangeMap& map, const Moment& now, const TrackRules& rules)
{
    constexpr double fixture_memory = 70; // In seconds, which outlasts a clock's minute.
    std::erase_if(fixtures_, [&](const Fixture& fixture) {
        return now.time - fixture.seen_at > fixture_memory + 2 * now.interval;
    });
    for (Track& track : tracks_)
        for (const Track& other : tracks_)
            if (track.seen_at < now.time && other.seen_at == now.time && other.id &&
                covered(track.box, other.box) > 0.6 && track.is_part_of(other, now))
                track.is_absorbed = true;
    std::erase_if(tracks_, [&](const Track& track) {
        if (track.is_absorbed)
            return true;
        const bool is_seen = track.seen_at == now.time;
        if (track.id)
            return !is_within(now.time - track.moved_at, std::max(rules.hold, 0.25)) ||
                   (!is_seen && has_left_the_frame(track.box, track.expected(now), map));
        if (is_seen && track.is_fixture(now) && fixtures_.size() < most_regions) {
            fixtures_.push_back({track.swept, now.time});
            return true;
        }
        return track.is_lost(now);
    });
}

std::vector<Mover> Tracks::next(const std::vector<MovingRegion>& regions, const ChangeMap& map,
                                Point pan, const TrackRules& rules)
{
    const Moment now{map.grid, map.time, map.time - map.previous_time, map.time <= flakes_until_};
    match(regions, now);
    has_begun_ = true;
    watch_for_flakes(now);
    retire(map, now, rules);

    // A fit to a blank scene may jump in one frame, and a real pan goes on.
    const bool is_panning = std::abs(pan) < 3 * std::abs(std::exchange(last_pan_, pan));
    std::vector<Mover> movers;
    for (Track& track : tracks_) {
        if (track.seen_at < now.time && is_panning)
            track.shift(pan);
        std::vector<std::string> zones = track.zones_visited_for(rules.least_duration);
        if (!track.id && !zones.empty() && track.seen_at == now.time &&
            track.is_mover(rules.least_duration))
            track.id = std::exchange(next_id_, next_id_ % (G_MAXINT - 1) + 1);
        // The cells at a mover's edge, and the frame's outermost ones, change too little to show.
        const int cell = now.grid.cell_size;
        const Rectangle box = track.box.grown(cell, cell).within(now.grid.frame);
        if (track.id && !zones.empty() && is_within(now.time - track.moved_at, rules.hold) &&
            !box.is_empty())
            movers.push_back({*track.id, box, std::move(zones), track.moved_at == now.time});
    }
    std::ranges::stable_sort(movers, std::greater{},
                             [](const Mover& mover) { return mover.box.area(); });
    movers.resize(std::min(movers.size(), most_regions));
    return movers;
}

void Tracks::reset()
{
    tracks_.clear();
    fixtures_.clear();
    has_begun_ = false;
    flakes_until_ = -1;
}

} // namespace ocl
