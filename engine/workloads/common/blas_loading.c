#include "engine/workloads/common/blas_loading.h"

#include "engine/base/file.h"
#include "engine/workloads/common/blas.h"
#include "kernels/library.h"

#include <link.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>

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
  bool names_a_path = cause[strcspn(cause, ":/")] == '/'; // then that file is there, but unfit
  if (name == path || names_a_path || !tries || access(neighbour, F_OK) ||
      !open_with_neighbours(neighbour, tries - 1, error))
    return NULL;
  return open_with_neighbours(path, tries - 1, error);
}

void *blas_open(const char *path, Error *error) {
  enum { MOST_NEIGHBOURS = 6 };
  static const char *const usual[] = {"libopenblas.so.0", "libblis.so.4",   "libmkl_rt.so",
                                      "libmkl_rt.so.3",   "libmkl_rt.so.2", "libblas.so.3"};
  if (path && strchr(path, '/')) { // the loader would wait for ever on a pipe
    int file = file_open(path, false, error);
    if (file < 0) {
      error_set(error, "--blas %s: %s", path, error->text);
      return NULL;
    }
    close(file);
  }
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
void *blas_routine(void *handle, const char *name) {
  static const char *const prefixes[] = {"", "scipy_"}, *const suffixes[] = {"", "64_", "64"};
  for (int i = 0; i < COUNT_OF(prefixes); i++)
    for (int j = 0; j < COUNT_OF(suffixes); j++) {
      void *routine = dlsym(handle, text("%s%s%s", prefixes[i], name, suffixes[j]).s);
      if (routine) return routine;
    }
  return NULL;
}

// Whether the library that has a routine uses a mutex anywhere, by the names that it imports.
static bool takes_locks(void *routine) {
  static const char lock[] = "pthread_mutex_lock";
  Dl_info where;
  struct link_map *file;
  if (!dladdr1(routine, &where, (void **)&file, RTLD_DL_LINKMAP)) return false;
  uintptr_t names = 0, size = 0;
  for (const ElfW(Dyn) *entry = file->l_ld; entry->d_tag != DT_NULL; entry++) {
    if (entry->d_tag == DT_STRTAB) names = entry->d_un.d_ptr;
    if (entry->d_tag == DT_STRSZ) size = entry->d_un.d_val;
  }
  if (names >= file->l_addr) names -= file->l_addr; // most loaders make it an address
  return memmem((char *)where.dli_fbase + names, size, lock, sizeof lock);
}

// OpenBLAS lends each caller of gemm or gemv a buffer from a table of fixed size, and can crash
// when they run out. Some builds keep one for themselves. A single-threaded build may lack locks,
// and then lends one buffer to two callers.
int blas_most_callers(void *handle) {
  enum { FEWEST_BUFFERS = 50, BUFFERS_PER_THREAD = 2 };
  const char *(*describe)(void) = blas_routine(handle, "openblas_get_config");
  if (!describe) return THREAD_LIMIT;
  const char *build = describe(), *threads = strstr(build, "MAX_THREADS=");
  if (!threads) return takes_locks(describe) ? FEWEST_BUFFERS : 1;
  long built_for = MIN(strtol(strchr(threads, '=') + 1, NULL, 10), THREAD_LIMIT);
  bool keeps_one = strstr(build, "USE_OPENMP") || strverscmp(build, "OpenBLAS 0.3.27") > 0;
  return (int)MAX(BUFFERS_PER_THREAD * built_for, FEWEST_BUFFERS) - keeps_one;
}
