// The GPU's kernels and the little of the CUDA runtime that they need, as one table.
//
// Calls only queue work, in order, unless they say otherwise. None reports a failure: the first one
// is kept for `failure`, and later calls do nothing. Pointers are the device's unless they are
// named `host`.
#pragma once

#include "kernels/cuda/limits.h"

#ifdef __cplusplus
extern "C" {
#endif

#include "kernels/hmatrix/ending.h"
#include "kernels/kernels.h"

typedef struct Device Device;

typedef char BusId[16]; // as Linux writes it: 0000:3b:00.0

typedef struct {
  char name[64];
  BusId bus_id;
  bool tensor_cores; // for f64, in the code that this build has for it
  GpuLimits limits;
} DeviceFacts;

typedef enum { CODE_TUNED, CODE_PLAIN, CODE_CUBLAS } DeviceCode;
typedef enum { TO_DEVICE, TO_HOST, WITHIN_DEVICE } Direction;

// Stream 0 is the usual one. Two more than the kernels' carry copies, one for each way of the link.
enum { MOST_STREAMS = 32, STREAM_IN = MOST_STREAMS, STREAM_OUT, DEVICE_STREAMS };
enum { DEVICE_MARKS = 64 };

// A block of gemm works on a square of C. Where those are too few, k is shared out as well.
enum { GEMM_SIDE = 128, GEMM_LEAST_DEPTH = 256 };

typedef struct {
  int64_t blocks, depth; // of each part of k
} GemmGrid;

static inline GemmGrid gemm_grid(int64_t m, int64_t n, int64_t k, int multiprocessors) {
  int64_t squares = ((m - 1) / GEMM_SIDE + 1) * ((n - 1) / GEMM_SIDE + 1),
          parts = squares < multiprocessors ? multiprocessors / squares : 1,
          depth = ((k - 1) / (parts * GEMM_LEAST_DEPTH) + 1) * GEMM_LEAST_DEPTH;
  GemmGrid grid = {squares * ((k - 1) / depth + 1), depth};
  return grid;
}

// out += A in, or A^T in, within a list whose arrays are given once. Offsets count elements.
typedef struct {
  int64_t a, in, out;
  int32_t rows, columns, ld;
  int32_t transposed;
} Gemv;

// A warp multiplies one tile, and a block four. A tile of A is tall if A is transposed.
enum { TILE_SIDE = 32, TALL_TILE_ROWS = 128, TALL_TILE_COLUMNS = 8 };
enum { BLOCK_ROWS = TALL_TILE_ROWS, BLOCK_COLUMNS = TILE_SIDE };

#ifdef __CUDACC__
__host__ __device__
#endif
    static inline Gemv
    gemv_tile(Gemv whole, int row, int column) {
  int rows = whole.transposed ? TALL_TILE_ROWS : TILE_SIDE,
      columns = whole.transposed ? TALL_TILE_COLUMNS : TILE_SIDE;
  Gemv tile = whole;
  tile.a += (int64_t)column * whole.ld + row;
  tile.in += whole.transposed ? row : column;
  tile.out += whole.transposed ? column : row;
  tile.rows = whole.rows - row < rows ? whole.rows - row : rows;
  tile.columns = whole.columns - column < columns ? whole.columns - column : columns;
  return tile;
}

typedef struct {
  Type type; // of the matrices; the vectors are f64
  const void *matrices;
  double *vectors;
  const Gemv *gemvs;
  int64_t count;
  int stream;
} Gemvs;

// Rows [begin, end) of a part of a vector, which lie from `at` on in an array of parts.
typedef struct {
  int64_t begin, end, at;
} Segment;

enum { SOLVER_DOTS = 5, SOLVER_BLOCKS = 256 };

// The dot products of one iteration of BiCGStab. The start counts as iteration 0.
typedef struct {
  double v_b, t_s, t_t, r_b, r_r;
  int64_t ending; // SOLVE_EXHAUSTED while it goes on
} Iteration;

typedef struct {
  int64_t size;
  double tol;
  const double *b;
  double *x, *r, *p, *v, *t;
  Iteration *iterations;
  double *block_sums; // [SOLVER_DOTS][SOLVER_BLOCKS]
} SolverArrays;

// BiCGStab's vector operations, in their order. A product comes before each of the last two.
typedef enum { STAGE_START, STAGE_AFTER_V, STAGE_AFTER_T } SolverStage;

typedef struct {
  const char *build; // "CUDA 13.0, for sm_75 sm_80"

  // The visible devices, of which it takes none. 0 also if CUDA cannot start.
  int (*list)(DeviceFacts *devices, int most);
  // Starts CUDA. It gives a Device even if that failed, to tell why.
  Device *(*open)(int index, DeviceFacts *facts);
  // A reset gives back all that the process holds on the card, also what its libraries do.
  void (*close)(Device *device, bool reset);
  // NULL while all is well.
  const char *(*failure)(Device *device);
  // Returns the library's file.
  const char *(*load_cublas)(Device *device);

  int64_t (*free_bytes)(Device *device);
  void *(*allocate)(Device *device, int64_t bytes);
  void (*release)(Device *device, void *memory);
  bool (*pin)(Device *device, void *host, int64_t bytes); // false is no failure of the device
  void (*unpin)(Device *device, void *host);
  void (*copy)(Device *device, int stream, void *to, const void *from, int64_t bytes,
               Direction direction);
  void (*clear)(Device *device, void *memory, int64_t bytes);

  // Lets a device read another's memory directly. False if their copies must go through the host.
  bool (*enable_peer_access)(Device *device, Device *other);
  // In a stream of `device`, which is either of the two.
  void (*copy_between)(Device *device, int stream, void *to, const Device *to_device,
                       const void *from, const Device *from_device, int64_t bytes);

  // What follows in a stream waits for all that the leading one has been given so far,
  void (*follow)(Device *device, int stream, Device *leader, int leading_stream);
  void (*mark)(Device *device, int stream, int mark);
  // or for all before a mark.
  void (*follow_mark)(Device *device, int stream, int mark);
  // The host waits: asleep, until stream 0 is done; or spinning, which saves the time to wake up.
  void (*wait)(Device *device);
  void (*spin_until)(Device *device, int mark);
  double (*seconds_between)(Device *device, int first, int second); // once both are reached

  void (*launch_nothing)(Device *device, int64_t blocks);
  // out = a x + y. cuBLAS takes `out` for y.
  void (*axpy)(Device *device, DeviceCode code, Type type, int64_t n, double a, const void *x,
               const void *y, void *out);
  // Each operand's `ld` must be its rows.
  void (*gemm)(Device *device, DeviceCode code, Type type, const Gemm *gemm);

  // These add to their results with atomics. Each of the list is no larger than one tile:
  void (*gemv_tiles)(Device *device, const Gemvs *list);
  // Each gets the blocks that one of `rows` x `columns` needs:
  void (*gemv_batch)(Device *device, const Gemvs *list, int rows, int columns);
  // Each gets one block, and a thread for each number of its result:
  void (*gemv_plain)(Device *device, const Gemvs *list);
  // One call of cuBLAS, without atomics, for a Gemv of the host's. `list` gives the rest.
  void (*gemv_single)(Device *device, const Gemvs *list, const Gemv *host);
  // Copies each matrix of the list into the larger one of the same place in `padded`.
  void (*pad)(Device *device, const Gemvs *list, const Gemv *padded, void *matrices);
  // out = the sum of the parts, in the order of their segments.
  void (*add_up)(Device *device, int64_t size, const Segment *segments, int count,
                 const double *parts, double *out);

  void (*solver_stage)(Device *device, const SolverArrays *arrays, SolverStage stage,
                       int64_t iteration);
} Cuda;

// NULL in a build without the toolkit.
const Cuda *cuda_calls(void);

#ifdef __cplusplus
}
#endif
