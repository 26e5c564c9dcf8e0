#include "engine/workloads/common/blas.h"

#include "engine/workloads/common/blas_loading.h"
#include "engine/workloads/common/executor.h"

#include <dlfcn.h>

// The Fortran interface, which every BLAS has. Counts are passed as pointers to 64-bit integers: on
// a little-endian CPU, libraries with 32-bit and with 64-bit integers read the same value there.
// Fortran also expects the length of each string, after all other arguments.
typedef const int64_t *Count;
typedef void Axpy(Count n, const void *a, const void *x, Count x_step, void *y, Count y_step);
typedef void GemvRoutine(const char *transpose, Count m, Count n, const void *alpha, const void *a,
                         Count lda, const void *x, Count x_step, const void *beta, void *y,
                         Count y_step, size_t length);
typedef void GemmRoutine(const char *transpose_a, const char *transpose_b, Count m, Count n,
                         Count k, const void *alpha, const void *a, Count lda, const void *b,
                         Count ldb, const void *beta, void *c, Count ldc, size_t length_a,
                         size_t length_b);

static const char *const routine_names[] = {"daxpy_", "saxpy_", "dgemm_", "sgemm_", "dgemv_"};
typedef union {
  void *found[COUNT_OF(routine_names)];
  struct {
    Axpy *daxpy, *saxpy;
    GemmRoutine *dgemm, *sgemm;
    GemvRoutine *dgemv;
  };
} Routines;

static Routines library;
static const char *library_file = "";

static const int64_t step = 1;
static const double one_f64 = 1;
static const float one_f32 = 1;

static void axpy_f64(int64_t n, double a, const void *x, const void *y, void *out) {
  (void)y; // it is `out`
  library.daxpy(&n, &a, x, &step, out, &step);
}

static void axpy_f32(int64_t n, double a, const void *x, const void *y, void *out) {
  (void)y;
  library.saxpy(&n, &(float){(float)a}, x, &step, out, &step);
}

static void gemm_with(GemmRoutine *routine, const void *one, const Gemm *g) {
  routine("N", "N", &g->m, &g->n, &g->k, one, g->a.data, &g->a.ld, g->b.data, &g->b.ld, one, g->c,
          &g->ldc, 1, 1);
}

static void gemm_f64(const Gemm *g) { gemm_with(library.dgemm, &one_f64, g); }
static void gemm_f32(const Gemm *g) { gemm_with(library.sgemm, &one_f32, g); }

static void dense_f64(int rows, int columns, const void *a, const double *x, double *y) {
  int64_t m = rows, n = columns;
  library.dgemv("N", &m, &n, &one_f64, a, &m, x, &step, &one_f64, y, &step, 1);
}

static void low_rank_f64(int rows, int columns, int rank, const void *crosses, const double *x,
                         double *y) {
  static const double zero = 0;
  int64_t m = rows, n = columns, k = rank, ld = n + m;
  double dots[rank];
  library.dgemv("T", &n, &k, &one_f64, crosses, &ld, x, &step, &zero, dots, &step, 1);
  library.dgemv("N", &m, &k, &one_f64, (const double *)crosses + n, &ld, dots, &step, &one_f64, y,
                &step, 1);
}

int blas_most_threads(const Plan *plan) {
  void *handle = plan->workload->executor->calls_only_level_1_blas
                     ? NULL
                     : blas_open(plan->blas, &(Error){""});
  return handle ? blas_most_callers(handle) : THREAD_LIMIT;
}

const Kernels *blas_kernels(const Plan *plan, Error *error) {
  static const Kernels tables[TYPE_COUNT] = {
      {.axpy = axpy_f64, .gemm = gemm_f64, .dense = dense_f64, .low_rank = low_rank_f64},
      {.axpy = axpy_f32, .gemm = gemm_f32}};
  void *handle = blas_open(plan->blas, error);
  if (!handle) return NULL;
  Routines routines;
  for (int i = 0; i < COUNT_OF(routine_names); i++) {
    routines.found[i] = blas_routine(handle, routine_names[i]);
    if (routines.found[i]) continue;
    knob_error(error, KNOB_BLAS, settings_get(&plan->asked, KNOB_BLAS),
               "not a BLAS library (it has no %s)", routine_names[i]);
    return NULL;
  }
  Dl_info where;
  const char *file = dladdr(routines.daxpy, &where) ? where.dli_fname : "";
  int most = blas_most_threads(plan);
  if (plan->threads > most) {
    error_set(error,
              "--impl blas: %s was built for at most %d calling thread%s; give --threads %d, or "
              "another --blas",
              file, most, plural(most), most);
    return NULL;
  }
  library = routines;
  library_file = file;
  return &tables[plan->type];
}

const char *blas_library(void) { return library_file; }
