// Matches each frame's regions with those of earlier frames, and says which of them are movers.
#pragma once

#include "motion/track.hpp"

namespace ocl {

struct Mover {
    int id;
    Rectangle box;
    std::vector<std::string> zones; // At least one.
    bool is_moving;                 // Otherwise it is held where it stopped.
};

/// In seconds.
struct TrackRules {
    double least_duration;
    double hold;
};

class Tracks {
public:
    /// The movers in any zone, the largest first. The camera has moved the picture by `pan` pixels.
    std::vector<Mover> next(const std::vector<MovingRegion>& regions, const ChangeMap& map,
                            Point pan, const TrackRules& rules);

    /// Forgets the stream so far. Later movers still get new ids.
    void reset();

private:
    /// A place that keeps changing and never travels, such as a clock.
    struct Fixture {
        Rectangle box;
        double seen_at;
    };

    bool is_on_fixture(const MovingRegion& region, const Moment& now);
    bool share(const MovingRegion& region, const std::vector<MovingRegion>& all, const Moment& now);
    Track* nearest_to(const MovingRegion& region, const std::vector<MovingRegion>& all,
                      const Moment& now, const std::vector<Track*>& taken);
    void match(const std::vector<MovingRegion>& regions, const Moment& now);
    void watch_for_flakes(const Moment& now);
    void retire(const ChangeMap& map, const Moment& now, const TrackRules& rules);

    std::vector<Track> tracks_; // The oldest first.
    std::vector<Fixture> fixtures_;
    bool has_begun_ = false;
    double flakes_until_ = -1;
    Point last_pan_;
    int next_id_ = 0;
};

} // namespace ocl
