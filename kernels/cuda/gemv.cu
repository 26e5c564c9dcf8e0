// Many small matrices times vectors. Whatever the batching, a warp multiplies one tile, and its
// lanes read down the columns.
#include "kernels/cuda/device.cuh"
#include "kernels/cuda/instructions.cuh"

#include <type_traits>

namespace {

constexpr int WARPS = 4, THREADS = WARPS * WARP;
constexpr int LOADS_AT_ONCE = 8; // by each lane: memory is fast only with many under way

__device__ inline int lane() { return int(threadIdx.x) % WARP; }

template <typename Real>
__device__ void add_columns(const Gemv &tile, const Real *a, const double *in, double *out) {
  if (lane() >= tile.rows) return;
  double sum = 0;
  for (int first = 0; first < tile.columns; first += LOADS_AT_ONCE) {
    Real entries[LOADS_AT_ONCE];
    double weights[LOADS_AT_ONCE];
    UNROLLED for (int j = 0; j < LOADS_AT_ONCE; j++) {
      const bool present = first + j < tile.columns;
      entries[j] = present ? a[int64_t(first + j) * tile.ld + lane()] : Real(0);
      weights[j] = present ? in[first + j] : 0;
    }
    UNROLLED for (int j = 0; j < LOADS_AT_ONCE; j++) { sum += double(entries[j]) * weights[j]; }
  }
  atomicAdd(out + lane(), sum);
}

template <typename Real>
__device__ void dot_columns(const Gemv &tile, const Real *a, const double *in, double *out) {
  double sums[TALL_TILE_COLUMNS] = {};
  for (int row = lane(); row < tile.rows; row += WARP) {
    Real entries[TALL_TILE_COLUMNS];
    UNROLLED for (int j = 0; j < TALL_TILE_COLUMNS; j++) {
      entries[j] = j < tile.columns ? a[int64_t(j) * tile.ld + row] : Real(0);
    }
    UNROLLED for (int j = 0; j < TALL_TILE_COLUMNS; j++) {
      sums[j] += double(entries[j]) * in[row];
    }
  }
  // Partners split their sums between them, so there are fewer at each step, and in the end each
  // run of lanes has one. That takes a quarter of the shuffles of one sum after another.
  constexpr int RUN = WARP / TALL_TILE_COLUMNS;
  UNROLLED for (int half = TALL_TILE_COLUMNS / 2; half; half /= 2) {
    const bool upper = lane() & half * RUN;
    UNROLLED for (int j = 0; j < TALL_TILE_COLUMNS / 2; j++) {
      if (j >= half) continue;
      const double kept = upper ? sums[half + j] : sums[j],
                   given = upper ? sums[j] : sums[half + j];
      sums[j] = kept + __shfl_xor_sync(~0U, given, half * RUN);
    }
  }
  for (int distance = RUN / 2; distance; distance /= 2)
    sums[0] += __shfl_xor_sync(~0U, sums[0], distance);
  if (lane() % RUN == 0 && lane() / RUN < tile.columns) atomicAdd(out + lane() / RUN, sums[0]);
}

template <typename Real>
__device__ void multiply(const Gemv &tile, const Real *matrices, double *vectors) {
  if (tile.transposed)
    dot_columns(tile, matrices + tile.a, vectors + tile.in, vectors + tile.out);
  else
    add_columns(tile, matrices + tile.a, vectors + tile.in, vectors + tile.out);
}

template <typename Real>
__global__ void flat_list(const Gemv *tiles, int64_t count, const Real *matrices, double *vectors) {
  const int64_t index = thread_in_grid() / WARP;
  if (index < count) multiply(Gemv(tiles[index]), matrices, vectors);
}

// The place in the batch is part of x, since the grid's other sides end at 65,535.
template <typename Real>
__global__ void batch(const Gemv *gemvs, unsigned down, unsigned across, const Real *matrices,
                      double *vectors) {
  const Gemv whole = gemvs[blockIdx.x / (down * across)];
  const int warp = int(threadIdx.x) / WARP,
            row = int(blockIdx.x % down) * BLOCK_ROWS + (whole.transposed ? 0 : warp * TILE_SIDE),
            column = int(blockIdx.x / down % across) * BLOCK_COLUMNS +
                     (whole.transposed ? warp * TALL_TILE_COLUMNS : 0);
  if (row < whole.rows && column < whole.columns)
    multiply(gemv_tile(whole, row, column), matrices, vectors);
}

template <typename Real>
__global__ void plain(const Gemv *gemvs, const Real *matrices, double *vectors) {
  const Gemv g = gemvs[blockIdx.x];
  const int outputs = g.transposed ? g.columns : g.rows, inputs = g.transposed ? g.rows : g.columns;
  for (auto i = int64_t(threadIdx.x); i < outputs; i += THREADS) {
    double sum = 0;
    for (int64_t j = 0; j < inputs; j++)
      sum +=
          double(matrices[g.a + (g.transposed ? i * g.ld + j : j * g.ld + i)]) * vectors[g.in + j];
    atomicAdd(vectors + g.out + i, sum);
  }
}

template <typename Real>
__global__ void pad(const Gemv *gemvs, const Real *matrices, const Gemv *larger, Real *padded) {
  const Gemv from = gemvs[blockIdx.x], to = larger[blockIdx.x];
  for (int64_t j = 0; j < from.columns; j++)
    for (auto i = int64_t(threadIdx.x); i < from.rows; i += THREADS)
      padded[to.a + j * to.ld + i] = matrices[from.a + j * from.ld + i];
}

__global__ void add_up(int64_t size, const Segment *segments, int count, const double *parts,
                       double *out) {
  const int64_t i = thread_in_grid();
  if (i >= size) return;
  double sum = 0;
  for (const Segment *segment = segments; segment < segments + count; segment++)
    if (i >= segment->begin && i < segment->end) sum += parts[segment->at + i - segment->begin];
  out[i] = sum;
}

// Calls `use` with the list's matrices, as a pointer of their type.
template <typename Use> void with_matrices(const Gemvs *list, Use use) {
  if (list->type == TYPE_F64)
    use(static_cast<const double *>(list->matrices));
  else
    use(static_cast<const float *>(list->matrices));
}

template <typename Pointer> using Pointee = std::remove_const_t<std::remove_pointer_t<Pointer>>;

} // namespace

void device_gemv_tiles(Device *device, const Gemvs *list) {
  with_matrices(list, [&](auto *matrices) {
    launch(device, {parts_of(list->count, WARPS), THREADS, list->stream},
           flat_list<Pointee<decltype(matrices)>>, list->gemvs, list->count, matrices,
           list->vectors);
  });
}

void device_gemv_batch(Device *device, const Gemvs *list, int rows, int columns) {
  const int64_t down = parts_of(rows, BLOCK_ROWS), across = parts_of(columns, BLOCK_COLUMNS);
  with_matrices(list, [&](auto *matrices) {
    launch(device, {list->count * down * across, THREADS, list->stream},
           batch<Pointee<decltype(matrices)>>, list->gemvs, unsigned(down), unsigned(across),
           matrices, list->vectors);
  });
}

void device_gemv_plain(Device *device, const Gemvs *list) {
  with_matrices(list, [&](auto *matrices) {
    launch(device, {list->count, THREADS, list->stream}, plain<Pointee<decltype(matrices)>>,
           list->gemvs, matrices, list->vectors);
  });
}

void device_pad(Device *device, const Gemvs *list, const Gemv *padded, void *to) {
  with_matrices(list, [&](auto *matrices) {
    using Real = Pointee<decltype(matrices)>;
    launch(device, {list->count, THREADS, list->stream}, pad<Real>, list->gemvs, matrices, padded,
           static_cast<Real *>(to));
  });
}

void device_add_up(Device *device, int64_t size, const Segment *segments, int count,
                   const double *parts, double *out) {
  launch(device, {parts_of(size, THREADS), THREADS}, add_up, size, segments, count, parts, out);
}
