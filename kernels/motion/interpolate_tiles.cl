// Gathers the layers of each tile from its four nodes. Those with nearly the same motion become
// one, so that most tiles are drawn once. It needs 8 lanes: a `real` is one row of a tile.
#include "motion/plan.cl"
#include "shared/flow/compare.cl"

// The layers so far, and the sums of their weights.
typedef struct {
    tile_layer layers[4 * NODE_LAYERS];
    float sums[4 * NODE_LAYERS];
    int count;
} layer_list;

INLINE void add_layer(layer_list* list, node_layer layer, int corner)
{
    int index = 0;
    for (; index < list->count; ++index) {
        const float4 gap = fabs(list->layers[index].ends - layer.ends);
        if (gap.x + gap.y + gap.z + gap.w < 2.0f)
            break;
    }
    tile_layer* merged = list->layers + index;
    if (index == list->count) {
        *merged = (tile_layer){layer.ends, (float4)0.0f, (float4)0.0f};
        list->sums[list->count++] = 0.0f;
    }
    const float4 weights = (int4)(0, 1, 2, 3) == corner ? (float4)layer.weight : 0.0f;
    list->sums[index] += layer.weight;
    merged->ends += (layer.ends - merged->ends) * (layer.weight / list->sums[index]);
    merged->weights += weights;
    merged->shares += weights * layer.share;
}

// `evidence` is from interpolate_overlay.
kernel void interpolate_tiles(global plan_tile* restrict tiles, global tile_layer* restrict layers,
                              int columns, int rows, global const plan_node* nodes,
                              global const node_layer* node_layers, global const float* evidence)
{
    const int j = get_global_id(1), node_count = (columns + 1) * (rows + 1);
    EACH_PATCH (i, j < rows ? columns : 0) {
        layer_list list;
        list.count = 0;
        for (int corner = 0; corner < 4; ++corner) {
            const int node = (j + corner / 2) * (columns + 1) + i + corner % 2;
            float sum = 0.0f;
            for (int n = 0; n < nodes[node].layers; ++n)
                sum += node_layers[n * node_count + node].weight;
            for (int n = 0; n < nodes[node].layers; ++n) {
                node_layer layer = node_layers[n * node_count + node];
                layer.weight /= sum;
                add_layer(&list, layer, corner);
            }
        }

        int kept = 0;
        for (; kept < min(list.count, (int)TILE_LAYERS); ++kept) {
            int best = 0;
            for (int n = 1; n < list.count; ++n)
                best = list.sums[n] > list.sums[best] ? n : best;
            if (kept > 0 && list.sums[best] < 0.2f)
                break;
            layers[(kept * rows + j) * columns + i] = list.layers[best];
            list.sums[best] = 0.0f;
        }

        // A few pixels of a moving texture look still by chance, so it takes more than eight.
        real found = 0.0f;
        for (int y = max(j - 1, 0); y <= min(j + 1, rows - 1); ++y)
            for (int x = max(i - 1, 0); x <= min(i + 1, columns - 1); ++x)
                found += load_reals(evidence, (y * columns + x) * TILE);
        tiles[j * columns + i] = (plan_tile){bounded(total(found) / 8.0f - 1.0f, 0.0f, 1.0f), kept};
    }
}
