// Finds the motions that may pass through each node at a moment between two frames. The flows are
// known only at the frames themselves, so vectors from nearby compete. They are in pixels, and lead
// from the first frame to the second. It needs 8 lanes.
#include "motion/move.cl"
#include "motion/plan.cl"
#include "motion/two_way_match.cl"

// The vectors of a flow.
typedef struct {
    global const float* vectors;
    grid cells;
    float density; // Cells in a pixel.
    float scale;   // Turns its vectors into pixels, from the first frame to the second.
} vector_field;

INLINE vector_field field_of(flow_layout flow, global const float* vectors, float scale)
{
    const float step = 1 << flow.shift;
    return (vector_field){vectors, flow.vectors, 1.0f / step, scale * step};
}

INLINE float2 motion_at(vector_field field, float2 point)
{
    point *= field.density;
    const int index = index_of(field.cells, (int)bounded(point.x, 0.0f, field.cells.width - 1),
                               (int)bounded(point.y, 0.0f, field.cells.height - 1));
    return field.scale * (float2)(field.vectors[index], field.vectors[index + field.cells.plane]);
}

// The vectors at eight points around `centre`, at two distances in turn.
INLINE motion motions_around(vector_field field, float2 centre, float2 radii)
{
    const real across = (real)(1.0f, 0.7f, 0.0f, -0.7f, -1.0f, -0.7f, 0.0f, 0.7f);
    const real radius = (real)(radii, radii, radii, radii);
    const real x = (centre.x + radius * across) * field.density;
    const real y = (centre.y + radius * across.s67012345) * field.density;
    const whole index = field.cells.origin + to_whole(within(x, 0.0f, field.cells.width - 1)) +
                        to_whole(within(y, 0.0f, field.cells.height - 1)) * field.cells.stride;
    return (motion){field.scale * gather_reals(field.vectors, index),
                    field.scale * gather_reals(field.vectors + field.cells.plane, index)};
}

INLINE real distances_from(motion vectors, float2 vector)
{
    return magnitude(vectors.u - vector.x) + magnitude(vectors.v - vector.y);
}

// What the two flows say about a node.
typedef struct {
    float2 here;
    float2 ahead, behind; // The vectors that lead through it, by each flow.
    motion near_first, near_second;
    float apart; // Vectors that differ by less are one motion.
} surroundings;

INLINE surroundings surroundings_of(vector_field forward, vector_field backward, float2 here,
                                    float phase)
{
    const float2 radii = (float2)(22.0f, 24.0f);
    surroundings s;
    s.here = here;
    s.ahead = motion_at(forward, here - phase * motion_at(forward, here));
    s.behind = motion_at(backward, here + (1.0f - phase) * motion_at(backward, here));
    s.near_first = motions_around(forward, here - phase * s.ahead, radii);
    s.near_second = motions_around(backward, here + (1.0f - phase) * s.behind, radii.yx);
    s.apart = 1.5f + 0.19f * size_of(0.5f * (s.ahead + s.behind));
    return s;
}

// The first two candidates are the flows' own vector, and the background's.
enum { OWN, BACKGROUND, MOST_CANDIDATES = 7 };

// Adds the flows' other vectors and the zero vector, where they differ from the candidates so far.
// Returns the number of candidates.
INLINE int add_candidates(float2* vectors, const surroundings* s)
{
    const float2 singles[] = {s->ahead, s->behind, (float2)0.0f};
    int count = 2;
    for (int n = -3; n < 2 * LANES && count < MOST_CANDIDATES; ++n) {
        const motion ring = n & 1 ? s->near_second : s->near_first;
        const float2 vector =
            n < 0 ? singles[n + 3] : (float2)(lane_of(ring.u, n / 2), lane_of(ring.v, n / 2));
        bool is_new = true;
        for (int other = 0; other < count; ++other)
            is_new &= size_of(vector - vectors[other]) > s->apart;
        vectors[count] = vector;
        count += is_new;
    }
    return count;
}

// The base-2 logarithm of a candidate's weight. The factors were tuned by dropping frames from real
// clips and rebuilding them.
INLINE float score_of(two_way_match match, int rank, float2 background, const surroundings* s,
                      luma_pair lumas)
{
    // A thing that crosses the background leaves two places that the background's motion cannot
    // explain. A vector that is off by a period of a repeating pattern leaves none.
    const float noise = 0.0047f, cost = match.mismatch + noise;
    const bool is_background =
        size_of(match.vector - background) <= 0.88f + 0.1f * size_of(match.vector);
    float2 unexplained = cost;
    float redundancy = 0.0f;
    if (!is_background) {
        const float2 from = s->here - lumas.phase * match.vector, to = from + match.vector;
        unexplained = noise + (float2)(mismatch_between(lumas, from, from + background),
                                       mismatch_between(lumas, to - background, to));
        const float expected = 0.4f * match.slope + 0.53f * cost;
        redundancy =
            bounded(3.0f * (1.0f - fmax(unexplained.x, unexplained.y) / expected), 0.0f, 1.0f);
    }
    const real near = 1.5f * s->apart;
    const float votes =
        total((distances_from(s->near_first, match.vector) < near ? (real)1.0f : 0.0f) +
              (distances_from(s->near_second, match.vector) < near ? (real)1.0f : 0.0f));
    const real logarithms = fast_log2((real)(cost, match.slope + 0.1f, votes + 1.9f,
                                             fmin(unexplained.x, unexplained.y) / cost,
                                             size_of(match.vector) + 8.0f, 1.0f, 1.0f, 1.0f));
    const float score =
        total(logarithms * (real)(-1.3f, 1.2f, 0.28f, 1.7f, 0.5f, 0.0f, 0.0f, 0.0f)) +
        (is_background ? 0.2f : 0.0f) - 12.0f * redundancy;

    // Where nothing matches, as on a counter whose digits change, a crossfade does least harm.
    if (rank == BACKGROUND)
        return score - 0.71f;
    return score + (rank == OWN ? -0.3f : 0.0f) -
           match.mismatch * (0.77f + 1.0f / (match.slope + 0.065f));
}

// How well a frame shows the thing that moves by `vector`, at `point`. It falls from 1 as the point
// leaves the frame, or where the frame's own flow differs, since another thing then covers it.
INLINE float visibility(vector_field field, float2 size, float2 point, float2 vector)
{
    const float2 inside = 0.25f * (0.5f * size - fabs(point - 0.5f * size)) + 0.5f;
    const float difference = size_of(motion_at(field, point) - vector);
    return bounded(inside.x, 1e-3f, 1.0f) * bounded(inside.y, 1e-3f, 1.0f) *
           (0.043f + 1.0f / (1.0f + 0.01f * difference * difference));
}

// The change from `vector` to the same thing's motion in a neighbouring interval. Things do not
// stop dead, so a neighbour with next to no motion is a repeated frame or the background, and is
// ignored.
INLINE float2 change_to(float2 neighbour, float2 vector)
{
    const float pace = size_of(neighbour) / (size_of(vector) + 1e-3f);
    return (neighbour - vector) * bounded(10.0f * pace - 0.5f, 0.0f, 1.0f);
}

// How far a straight path lies ahead of a Catmull-Rom spline through four frames. `early` and
// `late` are the accelerations at the first frame and at the second. The result is limited by the
// length of `vector`, so that what is still between the two frames stays still.
INLINE float2 bend_of(float2 vector, float2 early, float2 late, float phase)
{
    const float rest = 1.0f - phase;
    // The spline has 0.5. A little more makes up for the limit, and suits a shaking camera.
    const float2 bend = 0.56f * phase * rest * (rest * early + phase * late);
    return bend / (1.0f + size_of(bend) / (3.1f * size_of(vector) + 1e-3f));
}

// `before` leads back from the first frame and `after` on from the second, and `paces` scale them
// to the time between these two. Either may be null. `camera` leads from the first to the second.
kernel void interpolate_plan(global plan_node* restrict nodes, global node_layer* restrict layers,
                             int columns, int rows, global const float* first_luma,
                             global const float* second_luma, grid cells, int shift,
                             flow_layout forward_layout, global const float* forward_vectors,
                             flow_layout backward_layout, global const float* backward_vectors,
                             global const float* before, flow_layout after_layout,
                             global const float* after, float2 paces, camera_move camera,
                             float phase)
{
    const vector_field forward = field_of(forward_layout, forward_vectors, 1.0f);
    const vector_field backward = field_of(backward_layout, backward_vectors, -1.0f);
    const vector_field earlier = field_of(backward_layout, before, -paces.x);
    const vector_field later = field_of(after_layout, after, paces.y);
    const luma_pair lumas = {first_luma, second_luma, cells, 1.0f / (1 << shift), phase};
    const float2 size = (float2)(cells.width << shift, cells.height << shift);
    const int j = get_global_id(1);
    EACH_PATCH (i, j < rows ? columns : 0) {
        const float2 here = (float2)(TILE * i, TILE * j);
        const surroundings s = surroundings_of(forward, backward, here, phase);
        const float2 own = 0.5f * (s.ahead + s.behind);
        const two_way_match own_match = match_through(lumas, here, own, 1);
        bool is_plain = own_match.mismatch < 0.0076f + 0.46f * own_match.slope &&
                        all_lanes(most(distances_from(s.near_first, own),
                                       distances_from(s.near_second, own)) < s.apart);

        // On a repeating pattern the flows can agree on a wrong vector, so there the nearest match
        // to the camera's motion is tried too.
        const motion panned = moved_by(&camera, here.x - 0.5f * size.x, here.y - 0.5f * size.y);
        float2 background = (float2)(panned.u.s0, panned.v.s0);
        if (!is_plain || (size_of(own - background) > 5.0f && own_match.slope > 0.08f)) {
            const two_way_match nearest = match_through(lumas, here, background, 5);
            if (nearest.mismatch < 0.4f * nearest.slope) {
                background = nearest.vector;
                is_plain &= size_of(own - background) < s.apart;
            }
        }

        float2 vectors[MOST_CANDIDATES] = {own_match.vector, background};
        float scores[MOST_CANDIDATES] = {0.0f};
        float least_mismatch = own_match.mismatch;
        const int count = is_plain ? 1 : add_candidates(vectors, &s);
        for (int n = 0; n < count && !is_plain; ++n) {
            const two_way_match match =
                n == OWN ? own_match
                         : match_through(lumas, here, vectors[n], n == BACKGROUND ? 0 : 3);
            vectors[n] = match.vector;
            scores[n] = score_of(match, n, background, &s, lumas);
            least_mismatch = fmin(least_mismatch, match.mismatch);
        }

        int kept = 0;
        for (float top = -MAXFLOAT; kept < min(count, (int)NODE_LAYERS); ++kept) {
            int best = 0;
            for (int n = 1; n < count; ++n)
                best = scores[n] > scores[best] ? n : best;
            top = fmax(top, scores[best]);
            if (scores[best] < top - 4.5f)
                break;
            const float2 vector = vectors[best], from = here - phase * vector, to = from + vector;
            const float of_first = (1.0f - phase) * visibility(forward, size, from, vector);
            const float of_second = phase * visibility(backward, size, to, vector);

            // The path bends only as far as both flows confirm the vector. Elsewhere, as on a
            // repeating pattern, the neighbouring flows are probably wrong too.
            const float2 early =
                before ? -change_to(motion_at(earlier, from), vector) : (float2)0.0f;
            const float2 late = after ? change_to(motion_at(later, to), vector) : (float2)0.0f;
            const float doubt = (size_of(motion_at(forward, from) - vector) +
                                 size_of(motion_at(backward, to) - vector)) /
                                s.apart;
            const float2 bend =
                bend_of(vector, early, late, phase) / (1.0f + 0.15f * doubt * doubt);
            layers[(kept * rows + j) * columns + i] = (node_layer){
                (float4)(bend - phase * vector, bend + (1.0f - phase) * vector),
                kept ? exp2(scores[best] - top) : 1.0f, of_second / (of_first + of_second)};
            scores[best] = -MAXFLOAT;
        }

        // Around bold text the flow is zero, so there the camera gives the motion behind it.
        const float2 at_node = motion_at(forward, here);
        nodes[j * columns + i] =
            (plan_node){size_of(at_node) > 1.5f ? at_node : background, least_mismatch, kept};
    }
}
