// One thing that changes the picture, followed from frame to frame. Times are in seconds.
#pragma once

#include "motion/moving_regions.hpp"
#include "motion/travel.hpp"

namespace ocl {

/// Whether `elapsed` is no longer than `limit`, but for the rounding of timestamps.
inline bool is_within(double elapsed, double limit) { return elapsed <= limit + 1e-4; }

/// A frame, as tracks see it.
struct Moment {
    BlockGrid grid;
    double time;
    double interval; // Since the previous frame.
    bool has_flakes; // Whether specks have lately been falling in more than one place.

    /// Whether something that was last seen then has only missed a frame or a few.
    bool is_just_after(double seen_at) const
    {
        return time - seen_at <= std::max(0.25, 2.5 * interval);
    }
};

class Track {
public:
    /// `may_be_clock` keeps a small region from counting until it has travelled, on any camera.
    Track(const MovingRegion& region, const Moment& now, bool may_be_clock);

    /// Where it should be at this moment.
    Rectangle expected(const Moment& now) const;

    void see(const MovingRegion& region, const Moment& now);

    /// Goes on as it was going, within a region that it shares with others.
    void coast(const MovingRegion& shared, const Moment& now);

    /// Keeps its place in the scene while it is not seen, and the camera moves.
    void shift(Point pixels);

    /// Whether it is behaving as a mover does, and for longer than one disturbed frame could.
    bool is_mover(double least_duration) const;

    /// The zones in which it has moved for so long, and that it has not left.
    std::vector<std::string> zones_visited_for(double least_duration) const;

    bool is_falling_speck(const BlockGrid& grid) const;

    bool is_lost(const Moment& now) const;

    /// Whether it keeps changing in one small place.
    bool is_fixture(const Moment& now) const;

    /// Whether it has been with `other` for too long to be a mover of its own that crosses it.
    bool is_part_of(const Track& other, const Moment& now) const;

    Rectangle box;   // The whole mover.
    Rectangle swept; // All that it has covered.
    double seen_at;
    double moved_at = -1;     // When it was last seen while it behaved as a mover.
    double alone_at;          // When it last had a region of its own.
    std::optional<int> id;    // From when it counts.
    bool is_absorbed = false; // By another track, so that it is due to be removed.

private:
    struct Visit {
        std::string zone;
        double began_at;
        double seen_at;
    };

    void visit(const std::vector<std::string>& zones, const Moment& now);
    bool moves_with(const Track& other) const;
    void weigh(const MovingRegion& region, const Moment& now, int advances);
    bool travels(const MovingRegion& region, const Moment& now, int advances) const;
    bool acts_like_weather(const MovingRegion& region, const Moment& now) const;

    Rectangle first_sighting_;
    Rectangle sighting_; // The last one, which may be a part of `box`.
    bool is_speck_ = false;
    bool is_gradual_ = false;
    std::vector<Visit> visits_; // The oldest first.
    Travel travel_;
    Point velocity_; // In pixels a second.
    double began_at_;
    double seen_for_ = 0;
    double proved_at_ = -1; // When it last did what no clock or flake does.
    int sightings_ = 1;
    int least_sightings_;
};

} // namespace ocl
