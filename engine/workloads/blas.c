#include "engine/workloads/blas.h"

#include "kernels/library.h"

#include <sched.h>
#include <stdlib.h>
#include <string.h>

// The Fortran interface, which every BLAS has. Counts are passed as pointers to 64-bit integers: on
// a little-endian CPU, libraries with 32-bit and with 64-bit integers read the same value there.
// Fortran also expects the length of each string, after all other arguments.
typedef const int64_t *Count;
typedef void Axpy(Count n, const void *a, const void *x, Count x_step, void *y, Count y_step);
typedef void Gemv(const char *transpose, Count m, Count n, const void *alpha, const void *a,
                  Count lda, const void *x, Count x_step, const void *beta, void *y, Count y_step,
                  size_t length);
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
    Gemv *dgemv;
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

static bool has_prefix(const char *string, const char *prefix) {
  return !strncmp(string, prefix, strlen(prefix));
}

// OpenMP runtimes have many ways to bind threads, and MKL and BLIS many to count them.
static bool steers_threads(const char *name) {
  static const char *const families[] = {"OMP_", "GOMP_", "KMP_"};
  for (int i = 0; i < COUNT_OF(families); i++)
    if (has_prefix(name, families[i])) return true;
  return !strcmp(name, "MKL_DOMAIN_NUM_THREADS") ||
         (has_prefix(name, "BLIS_") && strstr(name, "_NT"));
}

void blas_confine(void) {
  static const char *const settings[][2] = {
      {"OMP_NUM_THREADS", "1"},        {"OMP_THREAD_LIMIT", "1"},
      {"OPENBLAS_NUM_THREADS", "1"},   {"MKL_NUM_THREADS", "1"},
      {"BLIS_NUM_THREADS", "1"},       {"MKL_THREADING_LAYER", "SEQUENTIAL"},
      {"OPENBLAS_MAIN_FREE", "1"},       // some builds bind the thread that loads them
      {"KMP_AFFINITY", "disabled"},      // LLVM's and Intel's OpenMP reset every caller's mask
      {"KMP_DUPLICATE_LIB_OK", "TRUE"}}; // and abort if a sweep of libraries loads both
  for (int i = 0; environ[i]; i++) {
    char *name = strndup(environ[i], strcspn(environ[i], "="));
    if (steers_threads(name) && getenv(name) && !unsetenv(name)) i = -1; // the list has changed
    free(name);
  }
  for (int i = 0; i < COUNT_OF(settings); i++) setenv(settings[i][0], settings[i][1], 1);
}

// NumPy's copy needs libraries that lie beside it, but does not say where. The loader names the
// first that it misses, and only in its message.
static void *open_with_neighbours(const char *path, int tries, Error *error) {
  void *handle = library_open(path);
  if (handle) return handle;
  const char *cause = dlerror(), *name = basename(path);
  char neighbour[PATH_MAX];
  error_set(error, "--blas %s", cause);
  snprintf(neighbour, sizeof neighbour, "%.*s%.*s", (int)(name - path), path,
           (int)strcspn(cause, ":"), cause);
  if (name == path || !tries || access(neighbour, F_OK) ||
      !open_with_neighbours(neighbour, tries - 1, error))
    return NULL;
  return open_with_neighbours(path, tries - 1, error);
}

// It is never closed: not every BLAS survives that.
static void *open_library(const char *path, Error *error) {
  enum { MOST_NEIGHBOURS = 6 };
  static const char *const usual[] = {"libopenblas.so.0", "libblis.so.4",   "libmkl_rt.so",
                                      "libmkl_rt.so.3",   "libmkl_rt.so.2", "libblas.so.3"};
  IdSet mask;
  bool known = !sched_getaffinity(0, sizeof mask, (cpu_set_t *)&mask);
  void *handle = path ? open_with_neighbours(path, MOST_NEIGHBOURS, error) : NULL;
  for (int i = 0; !path && !handle && i < COUNT_OF(usual); i++) handle = library_open(usual[i]);
  if (known) sched_setaffinity(0, sizeof mask, (cpu_set_t *)&mask); // in case it bound this thread
  if (handle) return handle;
  if (!path)
    error_set(error,
              "--impl blas: no BLAS library was found; install OpenBLAS, or name one with --blas");
  else if (!strchr(path, '/') && !access(path, F_OK))
    error_set(error, "--blas %s: to load it from this directory, write ./%s", path, path);
  return NULL;
}

// NumPy's and SciPy's copies of OpenBLAS have a prefix, and builds with 64-bit integers a suffix.
static void *find_routine(void *handle, const char *name) {
  static const char *const prefixes[] = {"", "scipy_"}, *const suffixes[] = {"", "64_", "64"};
  for (int i = 0; i < COUNT_OF(prefixes); i++)
    for (int j = 0; j < COUNT_OF(suffixes); j++) {
      void *routine = dlsym(handle, text("%s%s%s", prefixes[i], name, suffixes[j]).s);
      if (routine) return routine;
    }
  return NULL;
}

// OpenBLAS lends each caller of gemm or gemv a buffer from a table of fixed size, and can crash
// when they run out. Its OpenMP build keeps one for itself.
static int most_callers(void *handle) {
  enum { FEWEST_BUFFERS = 50, BUFFERS_PER_THREAD = 2 };
  const char *(*describe)(void) = find_routine(handle, "openblas_get_config");
  if (!describe) return THREAD_LIMIT;
  const char *build = describe(), *threads = strstr(build, "MAX_THREADS=");
  long built_for = threads ? strtol(strchr(threads, '=') + 1, NULL, 10) : 1;
  return (int)CLAMP(BUFFERS_PER_THREAD * built_for, FEWEST_BUFFERS, THREAD_LIMIT) -
         (strstr(build, "USE_OPENMP") != NULL);
}

const Kernels *blas_kernels(const Plan *plan, Error *error) {
  static const Kernels tables[TYPE_COUNT] = {
      {.axpy = axpy_f64, .gemm = gemm_f64, .dense = dense_f64, .low_rank = low_rank_f64},
      {.axpy = axpy_f32, .gemm = gemm_f32}};
  void *handle = open_library(plan->blas, error);
  if (!handle) return NULL;
  Routines routines;
  for (int i = 0; i < COUNT_OF(routine_names); i++) {
    routines.found[i] = find_routine(handle, routine_names[i]);
    if (routines.found[i]) continue;
    knob_error(error, KNOB_BLAS, settings_get(&plan->asked, KNOB_BLAS),
               "not a BLAS library (it has no %s)", routine_names[i]);
    return NULL;
  }
  Dl_info where;
  const char *file = dladdr(routines.daxpy, &where) ? where.dli_fname : "";
  int most = most_callers(handle);
  if (plan->workload != WORKLOAD_AXPY && plan->threads > most) {
    error_set(error,
              "--impl blas: %s is built for at most %d threads that call it at once, not %d; "
              "give --threads %d, or another --blas",
              file, most, plan->threads, most);
    return NULL;
  }
  library = routines;
  library_file = file;
  return &tables[plan->type];
}

const char *blas_library(void) { return library_file; }
