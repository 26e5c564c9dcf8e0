// C += A B. A block keeps a square of C in its threads' registers, and goes along k in slices: one
// is multiplied from shared memory while the next arrives.
#include "kernels/cuda/device.cuh"
#include "kernels/cuda/instructions.cuh"

namespace {

constexpr int SIDE = GEMM_SIDE, THREADS = 256;
constexpr int PAD = 4;  // so that the lanes of a warp meet different banks
constexpr int BAND = 8; // squares of C down one band: their slices share the L2 cache

// Two blocks on a multiprocessor leave a thread 128 registers, too few for the code of sm_70,
// sm_72 and sm_120.
#if __CUDA_ARCH__ < 750 || __CUDA_ARCH__ >= 1200
constexpr int F32_BLOCKS = 1;
#else
constexpr int F32_BLOCKS = 2;
#endif

template <typename Real> struct Problem {
  int64_t m, n, k;
  int64_t depth; // of each part of k
  const Real *a, *b;
  Real *c;
};

// 8 x 8 numbers of C for each thread, in runs of four that it can load at once.
template <typename R> struct Registers {
  using Real = R;
  static constexpr int DEPTH = 64 / sizeof(Real);
  [[maybe_unused]] static constexpr int BLOCKS = sizeof(Real) == 4 ? F32_BLOCKS : 1;

  struct alignas(16) Slice {
    Real a[DEPTH][SIDE + PAD], b[DEPTH][SIDE + PAD];
    __device__ Real *b_at(int p, int column) { return &b[p][column]; }
  };

  Real sums[8][8];

  __device__ static int place(unsigned run, int i) {
    return int(run) * 4 + i / 4 * (SIDE / 2) + i % 4;
  }
  __device__ static int row(int i) { return place(threadIdx.x % 16, i); }
  __device__ static int column(int j) { return place(threadIdx.x / 16, j); }

  __device__ void add(const Slice &slice) {
    UNROLLED for (int p = 0; p < DEPTH; p++) {
      UNROLLED for (int j = 0; j < 8; j++) {
        UNROLLED for (int i = 0; i < 8; i++) {
          sums[i][j] += slice.a[p][row(i)] * slice.b[p][column(j)];
        }
      }
    }
  }

  __device__ Real sum(int i, int j) const { return sums[i][j]; }
};

// 64 x 32 numbers of C for each warp, which comes to 8 x 8 for each thread too.
struct TensorCores {
  using Real = double;
  static constexpr int DEPTH = 16;
  [[maybe_unused]] static constexpr int BLOCKS = 1;

  struct alignas(16) Slice {
    double a[DEPTH][SIDE + PAD], b[SIDE][DEPTH + PAD];
    __device__ double *b_at(int p, int column) { return &b[column][p]; }
  };

  double sums[4][4][4];

  __device__ static int group() { return int(threadIdx.x) % WARP / 4; }
  __device__ static int member() { return int(threadIdx.x) % 4; }
  __device__ static int left() { return int(threadIdx.x) / WARP / 2 * 32; }
  __device__ static int row(int i) { return int(threadIdx.x) / WARP % 2 * 64 + 8 * i + group(); }
  __device__ static int column(int j) { return left() + j / 2 * 8 + 2 * member() + j % 2; }

  __device__ void add(const Slice &slice) {
    UNROLLED for (int first = 0; first < DEPTH; first += 4) {
      const int p = first + member();
      UNROLLED for (int i = 0; i < 4; i++) {
        const double a[2] = {slice.a[p][row(2 * i)], slice.a[p][row(2 * i + 1)]};
        UNROLLED for (int j = 0; j < 4; j++) {
          multiply_16x8x4(sums[i][j], a, slice.b[left() + 8 * j + group()][p]);
        }
      }
    }
  }

  __device__ double sum(int i, int j) const { return sums[i / 2][j / 2][i % 2 * 2 + j % 2]; }
};

// A thread's share of fetching one slice after another. Neighbours fetch neighbours in memory.
template <typename Tile> struct Fetcher {
  using Real = typename Tile::Real;
  static constexpr int DEPTH = Tile::DEPTH, A_STEP = THREADS / SIDE, B_STEP = THREADS / DEPTH;

  const Real *a, *b;        // its first numbers in the next slice
  int rows, columns, depth; // that are left from there

  __device__ static int a_row() { return int(threadIdx.x) % SIDE; }
  __device__ static int a_depth() { return int(threadIdx.x) / SIDE; }
  __device__ static int b_depth() { return int(threadIdx.x) % DEPTH; }
  __device__ static int b_column() { return int(threadIdx.x) / DEPTH; }

  __device__ void fetch(const Problem<Real> &g, typename Tile::Slice &slice) {
    UNROLLED for (int p = 0; p < DEPTH; p += A_STEP) {
      const bool present = a_row() < rows && a_depth() + p < depth;
      copy_ahead(&slice.a[a_depth() + p][a_row()], present ? a + p * g.m : g.a, present);
    }
    UNROLLED for (int j = 0; j < SIDE; j += B_STEP) {
      const bool present = b_column() + j < columns && b_depth() < depth;
      copy_ahead(slice.b_at(b_depth(), b_column() + j), present ? b + j * g.k : g.b, present);
    }
    a += DEPTH * g.m;
    b += DEPTH;
    depth -= DEPTH;
  }
};

__device__ inline int at_most(int64_t count, int64_t most) {
  return int(count < most ? count : most);
}

template <typename Tile>
__global__ void __launch_bounds__(THREADS, Tile::BLOCKS)
    tiled_gemm(Problem<typename Tile::Real> g) {
  using Fetch = Fetcher<Tile>;
  const auto down = unsigned(parts_of(g.m, SIDE)), across = unsigned(parts_of(g.n, SIDE));
  const unsigned square = blockIdx.x % (down * across), band = square / across / BAND * BAND,
                 height = down - band < BAND ? down - band : BAND, within = square - band * across;
  const int64_t top = int64_t(band + within % height) * SIDE,
                left = int64_t(within / height) * SIDE,
                first = blockIdx.x / (down * across) * g.depth;
  Fetch next = {g.a + (first + Fetch::a_depth()) * g.m + top + Fetch::a_row(),
                g.b + (left + Fetch::b_column()) * g.k + first + Fetch::b_depth(),
                at_most(g.m - top, SIDE), at_most(g.n - left, SIDE), at_most(g.k - first, g.depth)};
  auto *slices = static_cast<typename Tile::Slice *>(block_memory());
  Tile tile = {};
  next.fetch(g, slices[0]);
  for (int turn = 0, more = true; more; turn ^= 1) {
    await_copies();
    __syncthreads(); // this slice is whole, and no one still reads the other
    more = next.depth > 0;
    if (more) next.fetch(g, slices[turn ^ 1]);
    tile.add(slices[turn]);
  }
  UNROLLED for (int j = 0; j < 8; j++) {
    UNROLLED for (int i = 0; i < 8; i++) {
      // An atomic sum needs no wait for C's old value, and other parts of k may add to it too.
      if (Tile::row(i) < next.rows && Tile::column(j) < next.columns)
        atomicAdd(&g.c[(left + Tile::column(j)) * g.m + top + Tile::row(i)], tile.sum(i, j));
    }
  }
}

template <typename Real> __global__ void plain_gemm(Problem<Real> g) {
  const int64_t at = thread_in_grid(), i = at % g.m, j = at / g.m;
  if (j >= g.n) return;
  Real sum = 0;
  for (int64_t p = 0; p < g.k; p++) sum += g.a[p * g.m + i] * g.b[j * g.k + p];
  g.c[at] += sum;
}

template <typename Tile> void gemm(Device *device, bool plain, const Gemm &asked) {
  using Real = typename Tile::Real;
  Problem<Real> g = {asked.m,
                     asked.n,
                     asked.k,
                     asked.k,
                     static_cast<const Real *>(asked.a.data),
                     static_cast<const Real *>(asked.b.data),
                     static_cast<Real *>(asked.c)};
  if (plain) return launch(device, {parts_of(g.m * g.n, THREADS), THREADS}, plain_gemm<Real>, g);
  const GemmGrid grid = gemm_grid(g.m, g.n, g.k, device->multiprocessors);
  g.depth = grid.depth;
  launch(device, {grid.blocks, THREADS, 0, 2 * sizeof(typename Tile::Slice)}, tiled_gemm<Tile>, g);
}

} // namespace

bool device_has_tensor_cores(Device *device) {
  cudaFuncAttributes code;
  return device_check(device, cudaFuncGetAttributes(&code, tiled_gemm<TensorCores>)) &&
         code.ptxVersion >= 80;
}

void device_gemm(Device *device, DeviceCode code, Type type, const Gemm *product) {
  if (code == CODE_CUBLAS) return cublas_gemm(device, type, product);
  auto *multiply = type == TYPE_F32       ? gemm<Registers<float>>
                   : device->tensor_cores ? gemm<TensorCores>
                                          : gemm<Registers<double>>;
  multiply(device, code == CODE_PLAIN, *product);
}
