#include "engine/launch/runtimes.h"

#include "engine/launch/environment.h"

#include <string.h>
#include <strings.h>

#define OPENMP .pool = POOL_TEAM, .is_openmp = true, .variables = "OMP_NUM_THREADS"
#define KMP_PINS                                                                                   \
  .pin_variables = "KMP_AFFINITY GOMP_CPU_AFFINITY OMP_PROC_BIND OMP_PLACES",                      \
  .fork_switch = "KMP_AFFINITY=disabled"

// A runtime that is built on another comes before it.
const Runtime runtimes[] = {
    {.name = "GROMACS",
     .library = "libgromacs",
     .files = "/libgromacs",
     .pool = POOL_SCHEDULER,
     .sole = true,
     .programs = "gmx gmx_d mdrun",
     .option = "-nt {threads}",
     .replaces = "-nt, -ntomp or -ntmpi",
     .options_last = true,
     .unpin_option = "-pin off",
     .unpin_replaces = "-pin"},
    {.name = "PyTorch",
     .library = "libtorch",
     .files = "/libtorch_cpu",
     .pool = POOL_TEAM,
     .variables = "MKL_NUM_THREADS OMP_NUM_THREADS",
     .call = "torch.set_num_threads({threads})"},
    {.name = "ONNX Runtime",
     .library = "onnxruntime",
     .files = "/libonnxruntime.so /onnxruntime_pybind11",
     .pool = POOL_SHARED,
     .ignores_mask = true,
     .variables = "ORT_INTRA_OP_NUM_THREADS",
     .call = "SessionOptions.intra_op_num_threads = {threads}"},
    {.name = "numba",
     .library = "numba",
     .files = "/ufunc/workqueue /ufunc/omppool /ufunc/tbbpool",
     .pool = POOL_SHARED,
     .variables = "NUMBA_NUM_THREADS",
     .call = "numba.set_num_threads({threads})"},
    {.name = "Julia",
     .library = "libjulia",
     .files = "/libjulia",
     .pool = POOL_SCHEDULER,
     .serial = true,
     .variables = "JULIA_NUM_THREADS",
     .programs = "julia",
     .option = "--threads {threads}",
     .replaces = "-t or --threads",
     .pin_variables = "JULIA_EXCLUSIVE"},
    {.name = "Go",
     .library = "Go",
     .pool = POOL_SCHEDULER,
     .variables = "GOMAXPROCS",
     .call = "runtime.GOMAXPROCS({threads})"},
    {.name = "the JVM",
     .library = "libjvm",
     .files = "/libjvm.so",
     .pool = POOL_TEAM,
     .programs = "java",
     .option = "-XX:ActiveProcessorCount={threads}",
     .call = "Executors.newFixedThreadPool({threads}) or the like"},
    {.name = "Intel's OpenMP", .library = "libiomp5", .files = "/libiomp5", OPENMP, KMP_PINS},
    {.name = "LLVM's OpenMP", .library = "libomp", .files = "/libomp. /libomp-", OPENMP, KMP_PINS},
    {.name = "OpenMP",
     .library = "libgomp",
     .files = "/libgomp",
     .pin_variables = "OMP_PROC_BIND OMP_PLACES GOMP_CPU_AFFINITY",
     OPENMP},
    {.name = "the compiler's OpenMP",
     .library = "libnvomp",
     .files = "/libnvomp /libcraymp",
     .pin_variables = "OMP_PROC_BIND OMP_PLACES",
     OPENMP},
    {.name = "OpenBLAS",
     .library = "libopenblas",
     .files = "/libopenblas /libscipy_openblas",
     .pool = POOL_SHARED,
     .is_blas = true,
     .variables = "OPENBLAS_NUM_THREADS GOTO_NUM_THREADS OMP_NUM_THREADS"},
    {.name = "MKL",
     .library = "libmkl",
     .files = "/libmkl_",
     .pool = POOL_TEAM,
     .is_blas = true,
     .variables = "MKL_NUM_THREADS OMP_NUM_THREADS"},
    {.name = "BLIS",
     .library = "libblis",
     .files = "/libblis /blis-openmp/ /blis-pthread/",
     .pool = POOL_TEAM,
     .is_blas = true,
     .serial = true,
     .variables = "BLIS_NUM_THREADS OMP_NUM_THREADS"},
    {.name = "TBB", .library = "libtbb", .files = "/libtbb"},
    {.name = "MPI", .library = "libmpi", .files = "/libmpi"},
    {.name = "hwloc", .library = "libhwloc", .files = "/libhwloc"},
    {.name = "libnuma", .library = "libnuma", .files = "/libnuma"},
    {.name = "NCCL", .library = "libnccl", .files = "/libnccl"},
    {.name = "likwid-pin", .library = "liblikwidpin", .files = "/liblikwidpin"},
    {0}};

const char *runtime_in_mapping(const char *path) {
  Text file;
  for (const Runtime *runtime = runtimes; runtime->name; runtime++)
    for (const char *files = runtime->files; words_next(&files, &file);)
      if (strstr(path, file.s)) return runtime->library;
  return NULL;
}

bool runtime_is_loaded(const Runtime *runtime, const char *libraries) {
  return words_hold(libraries, runtime->library);
}

bool has_counted_pool(const char *libraries) {
  for (const Runtime *runtime = runtimes; runtime->name; runtime++)
    if (runtime->variables && runtime_is_loaded(runtime, libraries)) return true;
  return false;
}

int pool_threads_asked(const char *libraries, const char *environment) {
  Text name;
  for (const Runtime *runtime = runtimes; runtime->name; runtime++) {
    if (!runtime_is_loaded(runtime, libraries)) continue;
    for (const char *names = runtime->variables; words_next(&names, &name);)
      if (environment_number(environment, name.s) > 0)
        return environment_number(environment, name.s);
    if (runtime->is_openmp) break; // a BLAS within its threads has a count of its own
  }
  return -1;
}

const Runtime *openmp_in(const char *libraries) {
  for (const Runtime *runtime = runtimes; runtime->name; runtime++)
    if (runtime->is_openmp && runtime_is_loaded(runtime, libraries)) return runtime;
  return NULL;
}

// In a list of CPUs, 0 is one of them.
static bool switches_off(const char *name, const char *value) {
  return !strcasecmp(value, "false") || words_hold(value, "none") ||
         words_hold(value, "disabled") ||
         (!strcmp(value, "0") && !words_hold("GOMP_CPU_AFFINITY OMP_PLACES", name));
}

Text runtime_pinning(const Runtime *runtime, const char *environment) {
  Text name;
  for (const char *names = runtime->pin_variables; words_next(&names, &name);) {
    Text value = environment_word(environment, name.s);
    if (*value.s && strcmp(value.s, "verbose") != 0)
      return switches_off(name.s, value.s) ? (Text){""} : name;
  }
  return (Text){""};
}

Text openmp_pinning(const char *libraries, const char *environment) {
  const Runtime *openmp = openmp_in(libraries ? libraries : "libomp");
  return openmp ? runtime_pinning(openmp, environment) : (Text){""};
}

bool is_runtime_variable(const char *name) {
  for (const Runtime *runtime = runtimes; runtime->name; runtime++)
    if (words_hold(runtime->variables, name) || words_hold(runtime->pin_variables, name))
      return true;
  return words_hold("OMP_THREAD_LIMIT KMP_HW_SUBSET LIKWID_PIN LIKWID_SKIP", name);
}
