#include "engine/workloads/hmatrix/exchange.h"

#include "engine/runtime/ranks.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

// The numbers that a leaf will store. Its rank is a guess, which grows slowly with its size.
static double expected_numbers(const Block *block) {
  double dense = (double)block->rows * block->columns,
         rank = 2.5 * log2(MIN(block->rows, block->columns));
  return block->far ? fmin(dense, rank * (block->rows + block->columns)) : dense;
}

static bool same_mesh_as_first(const HMatrix *matrix, Error *error) {
  double own[] = {(double)matrix->leaf_count, 0};
  for (int i = 0; i < matrix->mesh->count; i++)
    own[1] +=
        (i % 101 + 1) * (point_along(matrix->centroids[i], i % 3) + matrix->mesh->potential[i]);
  double *all = ranks_collect(COMM_JOB, own, sizeof own);
  bool same = all[0] == own[0] && all[1] == own[1];
  free(all);
  return same || fail(error, "its mesh differs from the one that rank 0 has read");
}

bool exchange_keep_own(HMatrix *matrix, Error *error) {
  double all = 0, before = 0;
  int64_t kept = 0;
  if (!same_mesh_as_first(matrix, error)) return false;
  for (int64_t i = 0; i < matrix->leaf_count; i++)
    all += expected_numbers(&matrix->leaves[i].block);
  for (int64_t i = 0; i < matrix->leaf_count; i++) {
    double numbers = expected_numbers(&matrix->leaves[i].block);
    if ((int)((before + numbers / 2) / all * rank_count()) == rank_index())
      matrix->leaves[kept++].block = matrix->leaves[i].block;
    before += numbers;
  }
  matrix->leaf_count = kept;
  return true;
}

MatrixFacts exchange_facts(const MatrixFacts *own) {
  MatrixFacts *all = ranks_collect(COMM_JOB, own, sizeof *own), whole = *all;
  for (const MatrixFacts *part = all + 1; part < all + rank_count(); part++) {
    whole.numbers += part->numbers;
    whole.bytes += part->bytes;
    whole.assembly_seconds = fmax(whole.assembly_seconds, part->assembly_seconds);
    for (int cell = 0; cell < GRID_CELLS; cell++) {
      if (part->ranks[cell] != DENSE && whole.ranks[cell]) continue;
      whole.ranks[cell] = part->ranks[cell];
      whole.bits[cell] = part->bits[cell];
    }
    for (int i = 0; i < LEAF_CLASSES; i++) {
      LeafClass *sum = &whole.classes[i], more = part->classes[i];
      sum->dense += more.dense;
      sum->bytes += more.bytes;
      sum->numbers += more.numbers;
      sum->low_rank += more.low_rank;
      sum->mean_rank +=
          (more.mean_rank - sum->mean_rank) * (double)more.low_rank / (double)MAX(sum->low_rank, 1);
    }
  }
  free(all);
  return whole;
}

Exchange *exchange_create(const HMatrix *matrix) {
  int count = rank_count(), bytes = 0;
  if (count == 1) return NULL;
  Range own = {matrix->leaf_count ? matrix->mesh->count : 0, 0};
  for (const Leaf *leaf = matrix->leaves; leaf < matrix->leaves + matrix->leaf_count; leaf++)
    own =
        (Range){MIN(own.begin, leaf->block.row), MAX(own.end, leaf->block.row + leaf->block.rows)};
  Exchange *exchange = allocate(1, sizeof *exchange);
  *exchange = (Exchange){ranks_collect(COMM_JOB, &own, sizeof own), allocate(count, sizeof(int)),
                         allocate(count, sizeof(int))};
  for (int i = 0; i < count; i++) {
    exchange->places[i] = bytes;
    bytes += exchange->sizes[i] = (int)range_length(exchange->rows[i]) * (int)sizeof(double);
  }
  exchange->parts = allocate(bytes, 1);
  return exchange;
}

void exchange_free(Exchange *exchange) {
  if (!exchange) return;
  free(exchange->rows);
  free(exchange->sizes);
  free(exchange->places);
  free(exchange->parts);
  free(exchange);
}

static double *part_of(const Exchange *exchange, int rank) {
  return exchange->parts + exchange->places[rank] / (int)sizeof(double);
}

void exchange_parts(Exchange *exchange, const double *y) {
  int own = rank_index();
  memcpy(part_of(exchange, own), y + exchange->rows[own].begin, (size_t)exchange->sizes[own]);
  ranks()->share(COMM_JOB, exchange->parts, exchange->sizes, exchange->places);
}

void exchange_add_up(const Exchange *exchange, Range rows, double *y) {
  for (int64_t i = rows.begin; i < rows.end; i++) y[i] = 0;
  for (int rank = 0; rank < rank_count(); rank++) {
    const Range theirs = exchange->rows[rank];
    const double *part = part_of(exchange, rank);
    for (int64_t i = MAX(rows.begin, theirs.begin), end = MIN(rows.end, theirs.end); i < end; i++)
      y[i] += part[i - theirs.begin];
  }
}

Ending exchange_ending(Ending own) {
  double ending = own; // going on is the least of them
  ranks_take_largest(&ending, 1);
  return (Ending)ending;
}
