// The GPU's kernels and the little of the CUDA runtime that they need, as one table.
//
// Calls only queue work, in order, unless they say otherwise. None reports a failure: the first one
// is kept for `failure`, and later calls do nothing. Pointers are the device's unless they are
// named `host`.
#pragma once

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
  bool tensor_cores; // for f64
} DeviceFacts;

typedef enum { CODE_TUNED, CODE_PLAIN, CODE_CUBLAS } DeviceCode;
typedef enum { TO_DEVICE, TO_HOST, WITHIN_DEVICE } Direction;

enum { MOST_STREAMS = 32, MOST_MARKS = 8 };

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
  Iteration *iterations; // zero at the start
} SolverArrays;

// BiCGStab's vector operations, in their order. A product comes before each of the last two.
typedef enum { STAGE_START, STAGE_AFTER_V, STAGE_AFTER_T } SolverStage;

typedef struct {
  const char *build; // "CUDA 13.0, for sm_75 sm_80"

  // The visible devices, of which it takes none. 0 also if CUDA cannot start.
  int (*list)(BusId *ids, int most);
  // Starts CUDA. It gives a Device even if that failed, to tell why.
  Device *(*open)(int index, DeviceFacts *facts);
  // Gives back all that the process holds on the card.
  void (*close)(Device *device);
  // NULL while all is well.
  const char *(*failure)(Device *device);
  // Returns the library's file.
  const char *(*load_cublas)(Device *device);

  int64_t (*free_bytes)(Device *device);
  void *(*allocate)(Device *device, int64_t bytes);
  void (*release)(Device *device, void *memory);
  void (*pin)(Device *device, void *host, int64_t bytes);
  void (*unpin)(Device *device, void *host);
  void (*copy)(Device *device, void *to, const void *from, int64_t bytes, Direction direction);
  void (*clear)(Device *device, void *memory, int64_t bytes);

  // Lets a device read another's memory directly. False if their copies must go through the host.
  bool (*enable_peer_access)(Device *device, Device *other);
  // What follows waits for all that the other has been given so far.
  void (*follow)(Device *device, Device *other);
  // That, and then a copy.
  void (*fetch_from)(Device *device, void *to, Device *other, const void *from, int64_t bytes);

  void (*mark)(Device *device, int mark);
  double (*seconds_between)(Device *device, int first, int second); // after `wait`
  void (*wait)(Device *device);                                     // asleep, until all is done
  // Stream 0 is the usual one. The others may be used between these two.
  void (*fork)(Device *device, int streams);
  void (*join)(Device *device, int streams);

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
  // out = the sum of `count` vectors that lie `size` apart.
  void (*add_up)(Device *device, int64_t size, int count, const double *vectors, double *out);

  void (*solver_stage)(Device *device, const SolverArrays *arrays, SolverStage stage,
                       int64_t iteration);
} Cuda;

// NULL in a build without the toolkit.
const Cuda *cuda_calls(void);

#ifdef __cplusplus
}
#endif
