#include "kernels/hmatrix/partition.h"

#include <math.h>
#include <stdlib.h>

enum {
  LARGEST_LEAF_CLUSTER = 15,
  SMALLEST_FAR_SIDE = 16,
  LARGE_CLUSTER = 1000,
  LARGEST_OVERHUNG_SIDE = 128
};

typedef struct Cluster {
  int begin, count;
  double low[3], high[3];             // of the centroids
  double outer_low[3], outer_high[3]; // of the corners
  double longest_side;                // of any panel
  struct Cluster *children;           // two, or NULL
} Cluster;

typedef struct {
  Partition *partition;
  const Triangle *panels;
  Point *centroids;
  Cluster *spare;
  PartitionKind kind;
  int64_t most_blocks;
  const atomic_bool *cancel;
} Builder;

static void fit_box(const Builder *builder, Cluster *cluster) {
  for (int axis = 0; axis < 3; axis++) {
    cluster->low[axis] = INFINITY;
    cluster->high[axis] = -INFINITY;
    for (int i = cluster->begin; i < cluster->begin + cluster->count; i++) {
      double at = point_along(builder->centroids[builder->partition->order[i]], axis);
      if (at < cluster->low[axis]) cluster->low[axis] = at;
      if (at > cluster->high[axis]) cluster->high[axis] = at;
    }
  }
}

static void fit_outer_box(const Builder *builder, Cluster *cluster) {
  const Cluster *children = cluster->children;
  for (int axis = 0; axis < 3; axis++) {
    double low = INFINITY, high = -INFINITY;
    for (int i = 0; !children && i < 3 * cluster->count; i++) {
      const Triangle *panel = &builder->panels[builder->partition->order[cluster->begin + i / 3]];
      low = fmin(low, point_along(panel->corner[i % 3], axis));
      high = fmax(high, point_along(panel->corner[i % 3], axis));
    }
    for (int i = 0; children && i < 2; i++) {
      low = fmin(low, children[i].outer_low[axis]);
      high = fmax(high, children[i].outer_high[axis]);
    }
    cluster->outer_low[axis] = low;
    cluster->outer_high[axis] = high;
  }
  if (children) cluster->longest_side = fmax(children[0].longest_side, children[1].longest_side);
  for (int i = cluster->begin; !children && i < cluster->begin + cluster->count; i++)
    cluster->longest_side =
        fmax(cluster->longest_side,
             triangle_longest_side(&builder->panels[builder->partition->order[i]]));
}

// Halves the box across its longest side, and returns how many panels come before the cut.
static int cut(const Builder *builder, const Cluster *cluster) {
  int axis = 0, before = 0, *order = builder->partition->order + cluster->begin;
  for (int other = 1; other < 3; other++)
    if (cluster->high[other] - cluster->low[other] > cluster->high[axis] - cluster->low[axis])
      axis = other;
  double middle = (cluster->low[axis] + cluster->high[axis]) / 2;
  for (int i = 0; i < cluster->count; i++) {
    int panel = order[i];
    if (point_along(builder->centroids[panel], axis) > middle) continue;
    order[i] = order[before];
    order[before++] = panel;
  }
  return before < cluster->count ? before : before / 2; // centroids can coincide
}

static void grow(Builder *builder, Cluster *cluster) {
  fit_box(builder, cluster);
  if (cluster->count > LARGEST_LEAF_CLUSTER && !*builder->cancel) {
    int before = cut(builder, cluster);
    Cluster *children = cluster->children = builder->spare;
    builder->spare += 2;
    children[0] = (Cluster){.begin = cluster->begin, .count = before};
    children[1] = (Cluster){.begin = cluster->begin + before, .count = cluster->count - before};
    grow(builder, &children[0]);
    grow(builder, &children[1]);
  }
  fit_outer_box(builder, cluster);
}

// Long panels can run through or close by a cluster that is far from their centroids, as those of
// a rod or a stack of plates do. The block's rank then grows with its size, so a large one is
// divided.
static bool overhangs(const Cluster *columns, const Cluster *rows) {
  double gap = 0, centres = 0, diagonal = 0; // all squared
  for (int axis = 0; axis < 3; axis++) {
    const double low = rows->low[axis], high = rows->high[axis];
    gap += pow(fmax(0, fmax(low - columns->outer_high[axis], columns->outer_low[axis] - high)), 2);
    centres += pow((low + high - columns->low[axis] - columns->high[axis]) / 2, 2);
    diagonal += pow(high - low, 2);
  }
  return columns->longest_side > sqrt(centres) / 2 && sqrt(gap) <= sqrt(diagonal) / 4;
}

static bool far_apart(const Cluster *a, const Cluster *b, PartitionKind kind) {
  double gap = 0, centres = 0, diagonal_a = 0, diagonal_b = 0; // all squared
  for (int axis = 0; axis < 3; axis++) {
    gap += pow(fmax(0, fmax(a->low[axis] - b->high[axis], b->low[axis] - a->high[axis])), 2);
    centres += pow((a->low[axis] + a->high[axis] - b->low[axis] - b->high[axis]) / 2, 2);
    diagonal_a += pow(a->high[axis] - a->low[axis], 2);
    diagonal_b += pow(b->high[axis] - b->low[axis], 2);
  }
  // Small clusters may touch. Between large ones that do, the rank would grow with their size.
  double apart = a->count > LARGE_CLUSTER && b->count > LARGE_CLUSTER ? 0.5 : 0.4;
  if (kind == PARTITION_COARSE)
    return sqrt(centres) > apart * (sqrt(diagonal_a) + sqrt(diagonal_b));
  return gap > 0 && sqrt(fmin(diagonal_a, diagonal_b)) <= 2 * sqrt(gap);
}

static bool add_block(const Builder *builder, Block block) {
  Partition *partition = builder->partition;
  if (partition->block_count == builder->most_blocks) return false;
  if (partition->block_count == partition->capacity) {
    partition->capacity = 2 * partition->capacity + 64;
    Block *larger = realloc(partition->blocks, (size_t)partition->capacity * sizeof block);
    if (!larger) return false;
    partition->blocks = larger;
  }
  partition->blocks[partition->block_count++] = block;
  return true;
}

static bool divide(const Builder *builder, const Cluster *rows, const Cluster *columns) {
  if (*builder->cancel) return false;
  int shorter = rows->count < columns->count ? rows->count : columns->count;
  bool overhung = overhangs(columns, rows);
  bool far = shorter >= SMALLEST_FAR_SIDE && far_apart(rows, columns, builder->kind) &&
             (shorter <= LARGEST_OVERHUNG_SIDE || !overhung);
  if (far || shorter <= SMALLEST_FAR_SIDE || !rows->children || !columns->children)
    return add_block(builder, (Block){.row = rows->begin,
                                      .rows = rows->count,
                                      .column = columns->begin,
                                      .columns = columns->count,
                                      .far = far,
                                      .overhung = overhung});
  for (int quarter = 0; quarter < 4; quarter++)
    if (!divide(builder, &rows->children[quarter / 2], &columns->children[quarter % 2]))
      return false;
  return true;
}

bool partition_build(Partition *partition, const Triangle *panels, int count, PartitionKind kind,
                     int64_t most_blocks, const atomic_bool *cancel) {
  *partition = (Partition){.order = calloc((size_t)count, sizeof(int))};
  Cluster *root = calloc(2 * (size_t)count, sizeof *root);
  Point *centroids = calloc((size_t)count, sizeof *centroids);
  bool built = partition->order && root && centroids;
  if (built) {
    for (int i = 0; i < count; i++) {
      partition->order[i] = i;
      centroids[i] = triangle_centroid(&panels[i]);
    }
    Builder builder = {.partition = partition,
                       .panels = panels,
                       .centroids = centroids,
                       .spare = root + 1,
                       .kind = kind,
                       .most_blocks = most_blocks,
                       .cancel = cancel};
    root->count = count;
    grow(&builder, root);
    built = divide(&builder, root, root);
  }
  free(root);
  free(centroids);
  return built;
}

void partition_free(Partition *partition) {
  free(partition->order);
  free(partition->blocks);
  *partition = (Partition){0};
}
