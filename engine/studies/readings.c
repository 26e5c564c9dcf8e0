#include "engine/studies/readings.h"

#include "engine/machine/caches.h"
#include "engine/workloads/calibration/probes.h"

#include <math.h>
#include <stdlib.h>

// One CPU of each usable core that shares a level with `first`, as far as the threads go.
// LEVEL_COUNT stands for the whole machine.
static IdSet cores_with(const Calibration *c, const Cpu *first, Level level) {
  IdSet cpus = {0}, cores = {0};
  for (const Cpu *cpu = c->machine.cpus; cpu < c->machine.cpus + c->machine.cpu_count; cpu++) {
    if ((level < LEVEL_COUNT && cpu->group[level] != first->group[level]) ||
        !idset_has(&c->machine.usable, cpu->id) || idset_has(&cores, cpu->group[LEVEL_CORE]) ||
        idset_count(&cpus) == c->most_threads)
      continue;
    idset_add(&cores, cpu->group[LEVEL_CORE]);
    idset_add(&cpus, cpu->id);
  }
  return cpus;
}

// Those that share both its last-level cache and its NUMA node.
static IdSet cores_near(const Calibration *c, const Cpu *first) {
  IdSet group = cores_with(c, first, LEVEL_LLC), node = cores_with(c, first, LEVEL_DOMAIN);
  return idset_count(&group) < idset_count(&node) ? group : node;
}

static bool has_l3(const Cpu *cpu) { return cpu->l2_bytes && cpu->llc_bytes >= 4 * cpu->l2_bytes; }

static void pin_to(Reading *reading, const IdSet *cpus) {
  char *list = idset_list(cpus);
  settings_put(&reading->settings, KNOB_PIN, list);
  free(list);
}

// axpy on these CPUs. With `bytes` 0 it leaves their caches.
static Reading *add(Calibration *c, const char *name, double *figure, const IdSet *cpus,
                    double bytes) {
  Reading *reading = &c->readings[c->count++];
  *reading =
      (Reading){text("%s", name), figure, TAKE_GBS, long_seconds, settings_default(), .due = true};
  if (bytes == 0)
    bytes = fmin(fmax(6 * cache_room(&c->machine, cpus, LEVEL_LLC), 256.0 * MIB),
                 c->machine.limits.memory.bytes / 4 / machine_usable_nodes(&c->machine));
  pin_to(reading, cpus);
  settings_put(&reading->settings, KNOB_SIZE, text("%.0f", fmax(bytes / 16, 1)).s);
  return reading;
}

static Reading *with(Reading *reading, KnobId knob, const char *value) {
  settings_put(&reading->settings, knob, value);
  return reading;
}

static Reading *as_gemm(Reading *reading, Take take, const char *size) {
  reading->take = take;
  return with(with(reading, KNOB_WORKLOAD, "gemm"), KNOB_SIZE, size);
}

// With one thread, and as much data as axpy would have had.
static Reading *as_latency(Reading *reading) {
  int64_t elements = 0;
  parse_count(settings_get(&reading->settings, KNOB_SIZE), &elements);
  reading->take = TAKE_OWN;
  reading->seconds = short_seconds;
  return with(with(reading, KNOB_WORKLOAD, "latency"), KNOB_SIZE,
              text("%lld", (long long)MAX(elements * 16 / CACHE_LINE, 2)).s);
}

static void add_increments(Calibration *c, double *figure, const IdSet *cpus, int threads) {
  Reading *reading = add(c, "an atomic increment", figure, cpus, 1);
  reading->take = TAKE_OWN;
  reading->seconds = short_seconds;
  with(with(reading, KNOB_WORKLOAD, "sharing"), KNOB_THREADS, text("%d", threads).s);
}

// With the first core that lies beyond its cache or NUMA node, and the first on another socket.
static void list_far_increments(Calibration *c, const Cpu *first) {
  double *figures[] = {&c->profile->far_increment_ns, &c->profile->socket_increment_ns};
  IDSET_EACH (id, &c->machine.usable) {
    const int *own = first->group, *other = machine_cpu(&c->machine, id)->group;
    double **figure = &figures[own[LEVEL_PACKAGE] != other[LEVEL_PACKAGE]];
    if (!*figure ||
        (own[LEVEL_LLC] == other[LEVEL_LLC] && own[LEVEL_DOMAIN] == other[LEVEL_DOMAIN]))
      continue;
    IdSet pair = idset_of(first->id);
    idset_add(&pair, id);
    add_increments(c, *figure, &pair, 2);
    *figure = NULL;
  }
}

// A virtual machine shows the size of an L3 that it shares with others.
static void list_l3_steps(Calibration *c, const Cpu *first) {
  IdSet one = idset_of(first->id);
  double bytes = 1.5 * cache_room(&c->machine, &one, LEVEL_LLC);
  for (int step = 0; step < L3_STEPS && bytes > (double)cpu_bytes_within(first, LEVEL_LLC);
       step++) {
    c->step_bytes[step] = bytes;
    c->step_gbs[step] = NAN;
    add(c, "the room in L3", &c->step_gbs[step], &one, bytes)->seconds = short_seconds;
    bytes /= 2;
  }
}

static void list_waits(Calibration *c, const Cpu *first) {
  Profile *p = c->profile;
  IdSet one = idset_of(first->id), group = cores_near(c, first);
  if (first->l1_bytes)
    as_latency(
        add(c, "the latency of L1", &p->l1_ns, &one, (double)cpu_bytes_within(first, LEVEL_CORE)));
  if (first->l2_bytes)
    as_latency(
        add(c, "the latency of L2", &p->l2_ns, &one, (double)cpu_bytes_within(first, LEVEL_L2)));
  // A chain comes back to a line so late that neighbours on a shared L3 drive a long one out.
  if (has_l3(first))
    as_latency(add(c, "the latency of L3", &p->l3_ns, &one, 2.5 * (double)first->l2_bytes));
  with(as_latency(add(c, "the latency of small pages", &p->small_page_ns, &one, 0)), KNOB_PAGES,
       "small");
  add_increments(c, &p->increment_ns, &one, 1);
  if (idset_count(&group) > 1) add_increments(c, &p->shared_increment_ns, &group, 2);
  if (c->most_threads > 1) list_far_increments(c, first);
}

static void list_cores(Calibration *c, const Cpu *first) {
  Profile *p = c->profile;
  IdSet one = idset_of(first->id), group = cores_near(c, first);
  as_gemm(add(c, "one core's peak FLOP rate", &p->core_gflops, &one, 1), TAKE_PEAK, "64")->seconds =
      short_seconds;
  with(as_gemm(add(c, "all cores' peak FLOP rate", &p->loaded_core_gflops, &one, 1), TAKE_PEAK,
               "64"),
       KNOB_PIN, "numa")
      ->seconds = short_seconds;
  as_gemm(add(c, "one core's gemm", &p->gemm_gflops, &one, 1), TAKE_GFLOPS_EACH, "auto");
  with(
      as_gemm(add(c, "all cores' gemm", &p->loaded_gemm_gflops, &one, 1), TAKE_GFLOPS_EACH, "auto"),
      KNOB_PIN, "numa");
  if (first->l1_bytes) add(c, "L1", &p->l1_gbs, &one, (double)cpu_bytes_within(first, LEVEL_CORE));
  if (first->l2_bytes) add(c, "L2", &p->l2_gbs, &one, (double)cpu_bytes_within(first, LEVEL_L2));
  if (has_l3(first)) {
    add(c, "L3", &p->l3_gbs, &one, (double)cpu_bytes_within(first, LEVEL_LLC));
    list_l3_steps(c, first);
    double room = cache_room(&c->machine, &one, LEVEL_LLC),
           l2 = machine_cache_bytes(&c->machine, &group, LEVEL_L2);
    if (idset_count(&group) > 1 && room >= 3 * l2)
      // Beyond the L2s, but no nearer to the L3's size: there, some data already spills.
      add(c, "L3, shared", &p->shared_l3_gbs, &group, fmin(fmax(room / 2, 2 * l2), 8 * l2));
  }
  with(add(c, "switching threads", &p->switch_ns, &one, 1), KNOB_THREADS, "2")->take = TAKE_STEP_NS;
  if (c->most_threads > 1)
    with(with(add(c, "a barrier", &p->barrier_ns, &one, 1), KNOB_PIN, "cores"), KNOB_THREADS, "2")
        ->take = TAKE_STEP_NS;
}

static void list_memory(Calibration *c, const Cpu *first) {
  Profile *p = c->profile;
  IdSet one = idset_of(first->id), group = cores_with(c, first, LEVEL_LLC),
        node = cores_with(c, first, LEVEL_DOMAIN);
  p->node_threads = idset_count(&node);
  add(c, "one core's memory bandwidth", &p->core_gbs, &one, 0)->seconds *= 2;
  add(c, "one NUMA node's memory bandwidth", &p->node_gbs, &node, 0)->seconds *= 2;
  add(c, "one core's read bandwidth", &p->core_read_gbs, &one, 0)->executor = &reading_executor;
  add(c, "one NUMA node's read bandwidth", &p->node_read_gbs, &node, 0)->executor =
      &reading_executor;
  if (idset_count(&group) > 1 && idset_count(&group) < idset_count(&node))
    add(c, "L3-to-memory bandwidth", &p->l3_group_gbs, &group, 0);
  add(c, "the memory bandwidth of some cores", &p->knee_gbs, &node, 0);
  if (machine_usable_nodes(&c->machine) == 1 || !c->machine.can.memory_policy) return;
  with(add(c, "remote memory bandwidth", &p->remote_core_gbs, &one, 0), KNOB_TOUCH, "remote");
  IdSet all = cores_with(c, first, LEVEL_COUNT);
  if (idset_count(&all) == c->machine.group_count[LEVEL_CORE])
    with(add(c, "the links between NUMA nodes", &p->remote_gbs, &all, 0), KNOB_TOUCH, "remote");
}

// Of each NUMA node's memory. With too few threads for all cores, those of one node do it.
static void list_surveys(Calibration *c, const Cpu *first) {
  const Machine *machine = &c->machine;
  bool whole = machine_groups_in(machine, &machine->usable, LEVEL_CORE) <= c->most_threads,
       binds = machine->can.memory_policy && machine->node_count > 1;
  IdSet all = cores_with(c, first, whole ? LEVEL_COUNT : LEVEL_DOMAIN),
        home = cores_with(c, first, LEVEL_DOMAIN);
  for (int node = 0; node < machine->node_count; node++) {
    const Node *memory = &machine->nodes[node];
    IdSet own = {0};
    IDSET_EACH (id, &all)
      if (machine_home(machine, id) == node) idset_add(&own, id);
    if (!memory->usable || (!binds && !idset_count(&own))) continue;
    Reading *reading = add(c, text("the memory of NUMA node %d", memory->id).s, NULL, &home, 0);
    pin_to(reading, binds ? &all : &own);
    if (binds) with(reading, KNOB_TOUCH, text("node:%d", memory->id).s);
    reading->take = TAKE_SURVEY;
    reading->executor = &survey_executor;
    reading->node = node;
  }
}

// Any trial on a GPU measures its limits.
static void list_gpu(Calibration *c, const Cpu *first) {
  IdSet one = idset_of(first->id);
  Reading *reading = with(add(c, "a GPU", &c->profile->gpu.gbs, &one, KIB), KNOB_GPU, "resident");
  reading->take = TAKE_GPU;
  reading->seconds = short_seconds;
}

// A fastest core in the domain that has the most to offer.
static const Cpu *first_cpu(const Calibration *c) {
  CpuOrder order;
  pin_order(&c->machine, PIN_NUMA, 0, &order);
  const Cpu *first = NULL;
  int most = 0;
  for (int i = 0; i < machine_groups_in(&c->machine, &c->machine.usable, LEVEL_DOMAIN); i++) {
    const Cpu *cpu = machine_cpu(&c->machine, order.ids[i]);
    IdSet cores = cores_with(c, cpu, LEVEL_DOMAIN);
    if (idset_count(&cores) <= most) continue;
    most = idset_count(&cores);
    first = cpu;
  }
  return first;
}

void readings_list(Calibration *c) {
  const Cpu *first = first_cpu(c);
  list_cores(c, first);
  list_memory(c, first);
  list_waits(c, first);
  list_surveys(c, first);
  if (cuda_calls()) list_gpu(c, first);
}

// gemm is as large as the FMA peak lets it be, for several steps to fit into the reading.
static void size_gemm(const Calibration *c, double seconds, Settings *settings) {
  double gflops = settings_is(settings, KNOB_PIN, "numa")
                      ? c->profile->loaded_core_gflops * c->most_threads
                      : c->profile->core_gflops;
  double side = cbrt(1e9 * gflops * seconds / 3 / 2);
  settings_put(settings, KNOB_SIZE, text("%.0f", 64 * fmax(round(side / 64), 1)).s);
}

// Some of the node's cores, at even steps, so that they lie on all its caches.
static bool choose_knee(Profile *p, Reading *reading) {
  double threads = fmax(round(p->node_gbs / p->core_gbs), 2);
  IdSet node = {0}, some = {0};
  if (threads >= p->node_threads) return false;
  p->knee_threads = (int)threads;
  idset_parse(settings_get(&reading->settings, KNOB_PIN), &node);
  int nth = 0;
  IDSET_EACH (id, &node)
    if (nth++ * p->knee_threads % p->node_threads < p->knee_threads) idset_add(&some, id);
  pin_to(reading, &some);
  return true;
}

bool reading_settings(Calibration *c, const Reading *reading, Settings *settings) {
  Reading completed = *reading;
  if (reading->take == TAKE_GFLOPS_EACH) size_gemm(c, reading->seconds, &completed.settings);
  bool useful = reading->figure != &c->profile->knee_gbs || choose_knee(c->profile, &completed);
  *settings = completed.settings;
  return useful;
}

// From the size at which half of the data comes from memory.
void readings_conclude(Calibration *c) {
  Profile *p = c->profile;
  if (!(c->step_bytes[0] > 0 && p->l3_gbs > 1.25 * p->core_gbs)) return; // or too near to tell
  double half = (1 / p->l3_gbs + 1 / p->core_gbs) / 2;
  int step = 0;
  while (step < L3_STEPS && c->step_bytes[step] > 0 && 1 / c->step_gbs[step] > half) step++;
  double bytes = c->step_bytes[0];
  if (step) {
    bool below = step < L3_STEPS && c->step_bytes[step] > 0;
    double slower = 1 / c->step_gbs[step - 1], faster = 1 / (below ? c->step_gbs[step] : p->l3_gbs);
    bytes = c->step_bytes[step - 1] * exp2((half - slower) / (slower - faster));
  }
  p->l3_bytes = round(cache_that_misses_half(bytes));
}
