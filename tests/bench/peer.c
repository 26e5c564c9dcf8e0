// Times a BLAS library on its own threads, under the conditions that numawhy gives itself: the same
// CPUs, pinning, kind of pages, data and length of timings. Prints the median rate.
//
//   bench_peer LIBRARY axpy|gemm f64|f32 SIZE THREADS SECONDS
#include "engine/base/series.h"
#include "engine/runtime/region.h"
#include "engine/workloads/gemm/gemm.h"
#include "engine/workloads/list.h"
#include "kernels/random.h"

#include <dirent.h>
#include <dlfcn.h>
#include <err.h>
#include <math.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { MOST_TIMINGS = 64 };

typedef void Axpy(const int64_t *, const void *, const void *, const int64_t *, void *,
                  const int64_t *);
typedef void GemmRoutine(const char *, const char *, const int64_t *, const int64_t *,
                         const int64_t *, const void *, const void *, const int64_t *, const void *,
                         const int64_t *, const void *, void *, const int64_t *);

static const Machine *machine;
static Plan plan;
static GemmPlan shape; // zeros for axpy
static void *routine, *arrays[3];

static void pin(pid_t thread, int index) {
  IdSet cpu = idset_of(plan.cpus[index % plan.threads]);
  sched_setaffinity(thread, sizeof cpu, (cpu_set_t *)&cpu);
}

// Each part is first touched from the CPU of the thread that will have it.
static void *make_array(int64_t count, uint64_t seed) {
  IdSet before;
  sched_getaffinity(0, sizeof before, (cpu_set_t *)&before);
  Error error;
  Region *region =
      region_map_array(machine, &plan, (int)seed, count * type_bytes(plan.type), &error);
  if (!region) errx(1, "%s", error.text);
  for (int thread = 0; thread < plan.threads; thread++) {
    Range part = range_part(count, 1, thread, plan.threads);
    pin(0, thread);
    for (int64_t i = part.begin; i < part.end; i++)
      element_set(plan.type, region->data, i, (double)(random_below(seed, i, 17) - 8) / 8);
  }
  sched_setaffinity(0, sizeof before, (cpu_set_t *)&before);
  return region->data;
}

static void step(void) {
  static const int64_t stride = 1;
  static const double one_f64 = 1;
  static const float one_f32 = 1;
  const void *one = plan.type == TYPE_F64 ? (const void *)&one_f64 : (const void *)&one_f32;
  const GemmPlan *g = &shape;
  if (!g->m)
    ((Axpy *)routine)(&plan.demand.size, one, arrays[0], &stride, arrays[1], &stride);
  else
    ((GemmRoutine *)routine)("N", "N", &g->m, &g->n, &g->k, one, arrays[0], &g->m, arrays[1], &g->k,
                             one, arrays[2], &g->m);
}

static void pin_existing_threads(void) {
  DIR *tasks = opendir("/proc/self/task");
  int index = 0;
  for (struct dirent *entry; tasks && (entry = readdir(tasks));)
    if (entry->d_name[0] != '.') pin((pid_t)strtol(entry->d_name, NULL, 10), index++);
  if (tasks) closedir(tasks);
}

// BLIS starts new threads in every call, so they are pinned as they are made.
static int threads_made = -1;

int pthread_create(pthread_t *thread, const pthread_attr_t *attr, void *(*start_routine)(void *),
                   void *arg) {
  static __typeof__(pthread_create) *real;
  if (!real) real = (__typeof__(real))dlsym(RTLD_NEXT, "pthread_create");
  if (threads_made < 0 || plan.threads == 1) return real(thread, attr, start_routine, arg);
  pthread_attr_t pinned;
  IdSet cpu = idset_of(plan.cpus[1 + threads_made++ % (plan.threads - 1)]);
  pthread_attr_init(&pinned);
  pthread_attr_setaffinity_np(&pinned, sizeof cpu, (cpu_set_t *)&cpu);
  int failure = real(thread, &pinned, start_routine, arg);
  pthread_attr_destroy(&pinned);
  return failure;
}

static double median_step_seconds(double seconds) {
  double timings[MOST_TIMINGS], each = fmax(seconds / 20, fmin(0.1, seconds / 4));
  int count = 0;
  int64_t repeats = 1;
  for (double spent = 0; spent < seconds - each / 2 && count < MOST_TIMINGS;) {
    double began = clock_now();
    for (int64_t i = 0; i < repeats; i++) step();
    double took = clock_now() - began;
    if (count || took > each / 2) {
      timings[count++] = took / (double)repeats;
      spent += took;
    }
    repeats = MAX(llround((double)repeats * fmin(each / took, 100)), 1);
  }
  return summarise(timings, count).median;
}

int main(int argc, char **argv) {
  static const KnobId order[] = {KNOB_WORKLOAD, KNOB_TYPE, KNOB_SIZE, KNOB_THREADS};
  if (argc != 7) errx(2, "usage: bench_peer LIBRARY axpy|gemm f64|f32 SIZE THREADS SECONDS");
  workloads_register();
  Error error;
  Settings settings = settings_default();
  for (int i = 0; i < COUNT_OF(order); i++)
    if (!settings_parse(&settings, order[i], argv[2 + i], &error)) errx(2, "%s", error.text);
  machine = machine_discover(&error);
  if (!machine || !plan_make(machine, &settings, &plan, &error)) errx(2, "%s", error.text);
  setenv("OPENBLAS_NUM_THREADS", argv[5], 1);
  setenv("BLIS_NUM_THREADS", argv[5], 1);
  setenv("MKL_NUM_THREADS", argv[5], 1);
  void *library = dlopen(argv[1], RTLD_NOW);
  routine =
      library ? dlsym(library, text("%c%s_", plan.type == TYPE_F64 ? 'd' : 's', argv[2]).s) : NULL;
  if (!routine) errx(2, "%s", dlerror());

  if (settings_is(&settings, KNOB_WORKLOAD, "gemm")) shape = *gemm_plan(&plan);
  const GemmPlan *g = &shape;
  int64_t elements = g->m ? 0 : plan.demand.size,
          sizes[] = {elements + g->m * g->k, elements + g->k * g->n, 1 + g->m * g->n};
  for (int i = 0; i < COUNT_OF(arrays); i++) arrays[i] = make_array(sizes[i], (uint64_t)i);
  step();
  pin_existing_threads();
  threads_made = 0;
  step();
  double work = g->m ? plan.demand.step.flops : plan.demand.step.bytes;
  printf("%g\n", work / median_step_seconds(strtod(argv[6], NULL)) / 1e9);
  return 0;
}
