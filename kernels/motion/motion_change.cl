// How each block of 4x4 cells of luma differs from three earlier frames, once the camera's move and
// the light are taken out. It needs 8 lanes: a `real` is one row of the window around a block.
#include "motion/move.cl"
#include "shared/flow/compare.cl"

enum { BLOCK = 4, RIM = (PATCH - BLOCK) / 2 };

#define EACH_BLOCK_ROW(row)                                                                        \
    UNROLLED                                                                                       \
    for (int row = RIM; row < RIM + BLOCK; ++row)
#define EACH_INNER_ROW(row)                                                                        \
    UNROLLED                                                                                       \
    for (int row = 1; row < PATCH - 1; ++row)
#define IN_BLOCK (as_bits(LANE_INDEX - RIM) < BLOCK)

// Matches BlockChange, which explains the members.
typedef struct {
    ushort cells, solid_cells, drift_cells;
    uchar change, darker, lasting, solid, step, drift, pinned;
    uchar contrast, level, oldest_level;
} block_change;

// What one earlier frame does not explain.
typedef struct {
    real excess[PATCH]; // Positive where this frame is brighter.
    real rise[PATCH];   // How much brighter it is in patches of at least 3x3 cells.
    real dip[PATCH];    // How much darker it is than the earlier cell and all of its neighbours.
    float size;         // The RMS of the block's excess,
    float raw_size;     // and of its plain difference.
} difference;

INLINE float block_mean(real sum) { return total(IN_BLOCK ? sum : 0.0f) / (BLOCK * BLOCK); }
INLINE float block_rms(real squares) { return sqrt(block_mean(squares)); }
INLINE uchar to_byte(float value) { return (uchar)(bounded(value, 0.0f, 1.0f) * 255.0f + 0.5f); }
INLINE uchar coded(float change) { return to_byte(sqrt(change)); }

// `value`, nearer to zero by `allowed`.
INLINE real beyond(real value, real allowed)
{
    return value - least(most(value, -allowed), allowed);
}

// The smaller of the two where their signs agree, else zero.
INLINE real agreed(real a, real b) { return most(least(a, b), least(most(a, b), 0.0f)); }

// The least value of each cell and its eight neighbours.
INLINE real eroded(const real* rows, int row)
{
    const real column = least(least(rows[row - 1], rows[row]), rows[row + 1]);
    return least(least(column.s00123456, column), column.s12345677);
}

// Removes the peaks that are less than three cells wide, in the block's rows.
INLINE void find_opening(real* opened, const real* rows)
{
    real negated[PATCH];
    EACH_INNER_ROW (row)
        negated[row] = -eroded(rows, row);
    EACH_BLOCK_ROW (row)
        opened[row] = -eroded(negated, row);
}

// The steps from each cell to its four neighbours, added up.
INLINE real roughness(const real* rows, int row)
{
    const real own = rows[row];
    return magnitude(own - rows[row - 1]) + magnitude(own - rows[row + 1]) +
           magnitude(own - own.s00123456) + magnitude(own - own.s12345677);
}

// 1 where both windows lie on the grid, clear of its outermost cells: a shaking camera sees other
// things beyond those.
INLINE real seen_in_both(float first, float moved, int count)
{
    return seen(first - 1.5f, count - 3) * seen(first + moved - 1.5f, count - 3);
}

// Light scales and offsets a window as a whole. `strength` is about the share by which it changed.
typedef struct {
    float mean_before, mean_after, gain, strength;
} light_change;

INLINE light_change fit_light(const real* before, const real* after, const real* counts)
{
    real count = 0.0f, sum_before = 0.0f, sum_after = 0.0f;
    UNROLLED_FOR (row, PATCH) {
        count += counts[row];
        sum_before += counts[row] * before[row];
        sum_after += counts[row] * after[row];
    }
    const float per_cell = 1.0f / (total(count) + 1e-6f);
    const float was = total(sum_before) * per_cell, is = total(sum_after) * per_cell;
    real variance = 0.0f, covariance = 0.0f;
    UNROLLED_FOR (row, PATCH) {
        variance += counts[row] * squared(before[row] - was);
        covariance += counts[row] * (before[row] - was) * (after[row] - is);
    }
    const float strength = fabs(is - was) / (fmax(is, was) + 0.1f) + 0.02f;
    const float gain = total(covariance) / (total(variance) + 1e-6f);
    return (light_change){was, is, bounded(gain, 1.0f - 1.5f * strength, 1.0f + 2.5f * strength),
                          strength};
}

// Fills in `found`, unless its size is under `faint`, and then that is 0. Misalignment may
// leave an error of `slack` times the detail.
INLINE void find_difference(difference* found, const real* before, const real* after,
                            const real* counts, float slack, float faint)
{
    found->size = 0.0f;
    real squares = 0.0f;
    EACH_BLOCK_ROW (row)
        squares += counts[row] * squared(after[row] - before[row]);
    found->raw_size = block_rms(squares);
    if (found->raw_size < faint)
        return;

    // A fit of the light would spread a speck's brightness over the window, and so it is used only
    // where it explains more than unchanged light does. New light also bends contrast and clips it.
    const light_change light = fit_light(before, after, counts);
    real relit[PATCH];
    real plain_error = 0.0f, relit_error = 0.0f;
    EACH_INNER_ROW (row) {
        const real rough_before = roughness(before, row), rough_after = roughness(after, row);
        const real was = light.gain * (before[row] - light.mean_before);
        const real is = after[row] - light.mean_after;
        const whole may_clip =
            (most(before[row], after[row]) > 0.85f) & (least(before[row], after[row]) > 0.55f);
        const real bend = may_clip ? (real)1.0f : magnitude(was);
        found->excess[row] =
            counts[row] * beyond(after[row] - before[row], slack * most(rough_after, rough_before));
        relit[row] = counts[row] *
                     beyond(is - was, light.strength * bend +
                                          slack * most(rough_after, light.gain * rough_before));
        plain_error += magnitude(found->excess[row]);
        relit_error += magnitude(relit[row]);
    }
    const bool is_relit = total(relit_error) < 0.85f * total(plain_error);
    if (is_relit) {
        EACH_INNER_ROW (row)
            found->excess[row] = agreed(relit[row], after[row] - before[row]);
    }
    real rise[PATCH];
    UNROLLED_FOR (row, PATCH)
        rise[row] = after[row] -
                    (is_relit ? light.mean_after + light.gain * (before[row] - light.mean_before)
                              : before[row]);
    find_opening(found->rise, rise);

    squares = 0.0f;
    EACH_BLOCK_ROW (row) {
        squares += squared(found->excess[row]);
        found->dip[row] = most(least(eroded(before, row) - after[row], -found->excess[row]), 0.0f);
    }
    const float size = block_rms(squares);
    found->size = size < faint ? 0.0f : size;
}

// One bit for each cell of the block that stands out, row by row.
INLINE ushort changed_cells(const real* changes, float size, float faint)
{
    const real weights = (real)(0.0f, 0.0f, 1.0f, 2.0f, 4.0f, 8.0f, 0.0f, 0.0f);
    real sum = 0.0f;
    EACH_BLOCK_ROW (row)
        sum += magnitude(changes[row]) > fmax(faint, 0.25f * size)
                   ? weights * (1 << BLOCK * (row - RIM))
                   : 0.0f;
    return (ushort)total(sum);
}

// Finds the excess that no bright speck explains, and gives its RMS.
INLINE float find_solid(real* solid, const difference* found)
{
    real squares = 0.0f;
    EACH_BLOCK_ROW (row) {
        solid[row] = most(least(found->excess[row], found->rise[row]), found->dip[row]);
        squares += squared(solid[row]);
    }
    return block_rms(squares);
}

INLINE float solid_size(const difference* found)
{
    real solid[PATCH];
    return find_solid(solid, found);
}

INLINE void note_levels(block_change* block, const real* before, const real* after)
{
    real sum_before = 0.0f, sum_after = 0.0f, spread = 0.0f;
    EACH_BLOCK_ROW (row) {
        sum_before += before[row];
        sum_after += after[row];
    }
    const float level = block_mean(sum_after);
    EACH_BLOCK_ROW (row)
        spread += magnitude(after[row] - level);
    block->level = to_byte(level);
    block->oldest_level = to_byte(block_mean(sum_before));
    block->contrast = to_byte(block_mean(spread));
}

// Leaves in `kept` only what differs from the middle frame as well, and measures that.
INLINE void note_change(block_change* block, difference* kept, const difference* middle,
                        float faint)
{
    real all = 0.0f, darker = 0.0f;
    EACH_BLOCK_ROW (row) {
        kept->excess[row] = agreed(kept->excess[row], middle->excess[row]);
        all += squared(kept->excess[row]);
        darker += squared(least(kept->excess[row], 0.0f));
        kept->dip[row] = least(kept->dip[row], middle->dip[row]);
    }
    kept->size = block_rms(all);
    block->cells = changed_cells(kept->excess, kept->size, faint);
    block->change = coded(kept->size);
    block->darker = coded(block_rms(darker));
    real solid[PATCH];
    const float size = find_solid(solid, kept);
    block->solid = coded(size);
    block->solid_cells = changed_cells(solid, size, faint);
    block->lasting = coded(block_rms(all - darker));
}

INLINE void note_step(block_change* block, const difference* kept, const difference* step)
{
    block->step = coded(step->size);
    if (block->change == 0)
        return;
    real lasting = 0.0f;
    EACH_BLOCK_ROW (row)
        lasting += squared(most(kept->excess[row] - most(step->excess[row], 0.0f), 0.0f));
    block->lasting = coded(block_rms(lasting));
}

INLINE float2 back_at(const camera_move* back, float2 point, float step)
{
    const motion moved = moved_by(back, point.x, point.y);
    return (float2)(moved.u.s0, moved.v.s0) / step;
}

typedef struct {
    float raw, excess, solid;
} drift_sizes;

// As in the host's Pinning.
enum { LOOSE, PARTLY_PINNED, PINNED };

// `moved` is from the oldest frame, and `unmoved` from the same without the camera's move. Snow
// changes a block either way, and may be what the camera's fit has followed.
INLINE uchar pinning(const difference* unmoved, drift_sizes moved, float faint)
{
    // A near wall also moves less than the fit says, but it is not quite still.
    if (unmoved->raw_size < 0.4f * moved.raw)
        return unmoved->raw_size < 0.5f * faint ? PINNED : PARTLY_PINNED;
    if (moved.solid > 2.0f * faint && (unmoved->size == 0.0f || solid_size(unmoved) < faint))
        return PINNED;
    return moved.excess > 0.0f && unmoved->size < 0.5f * moved.excess ? PARTLY_PINNED : LOOSE;
}

// The comparisons that a block goes through. Most blocks match the oldest frame, and stop there.
enum { OLDEST, MIDDLE, PREVIOUS, UNMOVED, COMPARISONS };

// The moves lead from this frame to each earlier one, in pixels. A cell is `step` pixels wide. A
// change under `faint` is none.
kernel void motion_change(global block_change* restrict blocks, int columns, int rows, grid cells,
                          global const float* now, global const float* oldest_luma,
                          camera_move oldest, global const float* middle_luma, camera_move middle,
                          global const float* previous_luma, camera_move previous, float2 centre,
                          float step, float faint)
{
    const int j = get_global_id(1);
    EACH_PATCH (i, j < rows ? columns : 0) {
        const float2 point = step * BLOCK * ((float2)(i, j) + 0.5f) - centre;
        const float2 oldest_back = back_at(&oldest, point, step);
        // No homography fits a real lens. The error grows with the move, and towards the corners.
        const float distortion = 0.015f + 0.12f * dot(point, point) / dot(centre, centre);
        const int turns = dot(oldest_back, oldest_back) > 0.01f ? COMPARISONS : UNMOVED;
        block_change block = {0};
        difference kept, found;
        drift_sizes drift;
        NOT_UNROLLED
        for (int turn = 0; turn < turns; ++turn) {
            global const float* earlier = turn == MIDDLE     ? middle_luma
                                          : turn == PREVIOUS ? previous_luma
                                                             : oldest_luma;
            const float2 back = turn == OLDEST     ? oldest_back
                                : turn == MIDDLE   ? back_at(&middle, point, step)
                                : turn == PREVIOUS ? back_at(&previous, point, step)
                                                   : (float2)0.0f;
            const float slack = fmin(0.15f + distortion * sqrt(dot(back, back)), 1.0f);

            // The two share the fraction of a cell, so that interpolation blurs them alike.
            const float2 corner = (float2)(BLOCK * i - RIM, BLOCK * j - RIM) -
                                  0.5f * (back - ((back + 0x1.8p23f) - 0x1.8p23f));
            window before, after;
            load_window(&before, earlier, cells, corner + back);
            load_window(&after, now, cells, corner);
            const real seen_columns = seen_in_both(corner.x, back.x, cells.width);
            const real seen_rows = seen_in_both(corner.y, back.y, cells.height);
            real counts[PATCH];
            UNROLLED_FOR (row, PATCH)
                counts[row] = seen_columns * lane_of(seen_rows, row);
            // A block with no drift is wanted again only for its raw size.
            const bool is_wanted = turn == OLDEST || block.drift > 0;
            find_difference(&found, before.rows, after.rows, counts, slack,
                            is_wanted ? faint : INFINITY);

            if (turn == OLDEST) {
                note_levels(&block, before.rows, after.rows);
                drift = (drift_sizes){found.raw_size, found.size, 0.0f};
                if (found.size == 0.0f) {
                    // Only the last comparison is left, and only if it can tell anything.
                    turn = found.raw_size > 2.0f * faint ? UNMOVED - 1 : COMPARISONS;
                    continue;
                }
                drift.solid = solid_size(&found);
                block.drift = coded(found.size);
                block.drift_cells = changed_cells(found.excess, found.size, faint);
                kept = found;
            } else if (turn == UNMOVED) {
                block.pinned = pinning(&found, drift, faint);
            } else if (found.size > 0.0f && turn == MIDDLE) {
                note_change(&block, &kept, &found, faint);
            } else if (found.size > 0.0f) {
                note_step(&block, &kept, &found);
            }
        }
        blocks[j * columns + i] = block;
    }
}
