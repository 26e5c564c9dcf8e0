// What bounds a hot function. Without hardware counters the evidence often does not decide, and the
// bound is then unknown.
#include "engine/reasons/program/program.h"

#include <math.h>

// A loop that sweeps its arrays at this share of the calibrated bandwidth is held back by it. The
// samples count an array once, though one that is written travels twice.
static const double share_of_ceiling = 0.45;
// Without a calibration: no core's memory is slower than the first; and the second is near any's.
static const double slowest_core_gbs = 2, fast_core_gbs = 20;

// For one of its threads, in GB/s; NaN without a calibration.
static double memory_ceiling(const Machine *machine, const ProgramView *program, int threads) {
  const Profile *profile = machine->profile;
  if (!profile || machine_partly_calibrated(machine, NULL)) return NAN;
  return fmin(profile->core_gbs, profile->node_gbs * nodes_in_use(machine, program) / threads);
}

static int threads_of(const ProgramView *program, const Hotspot *hotspot) {
  return hotspot->serial ? 1 : MAX(program->team, 1);
}

static BoundBy bound_of(const Machine *machine, const ProgramView *program,
                        const Hotspot *hotspot) {
  double ceiling = memory_ceiling(machine, program, threads_of(program, hotspot)),
         gbs = hotspot->streamed_gbs;
  bool beyond_caches =
           program->cache_bytes > 0 && hotspot->data_bytes >= 1.5 * program->cache_bytes,
       at_ceiling = !isnan(ceiling)
                        ? gbs >= share_of_ceiling * ceiling
                        : gbs >= (hotspot->moving >= 0.7 ? slowest_core_gbs : fast_core_gbs);
  if (beyond_caches && at_ceiling) return BOUND_MEMORY;
  if (hotspot->arithmetic >= 0.8) return BOUND_COMPUTE;
  if (isnan(gbs) && hotspot->scattered >= 0.5 && hotspot->data_bytes >= program->cache_bytes / 2)
    return BOUND_LATENCY;
  return BOUND_UNKNOWN;
}

static Text undecided_text(const Machine *machine, const ProgramView *program,
                           const Hotspot *hottest, double ceiling) {
  Text limit = text("The samples do not show what limits the hot loops.");
  double gbs = hottest->streamed_gbs;
  if (hottest->share >= 0.3 && hottest->data_bytes >= MIB &&
      hottest->data_bytes <= program->cache_bytes) {
    text_add(&limit,
             " The arrays of %.50s (%s) fit in the last-level cache (%s), so a larger problem may "
             "behave differently.",
             hottest->place.function, bytes_text(hottest->data_bytes).s,
             bytes_text(program->cache_bytes).s);
    return limit;
  }
  if (isnan(gbs)) return limit;
  text_add(&limit, " Each thread of %.50s goes through its arrays at %s GB/s or more",
           hottest->place.function, figure_text(gbs).s);
  if (isnan(ceiling))
    text_add(&limit, "; numawhy calibrate measures the memory bandwidth.");
  else
    text_add(&limit,
             ", and a NUMA node's calibrated bandwidth is %s GB/s. So more cores can help only up "
             "to about %.0f threads on each NUMA node.",
             figure_text(machine->profile->node_gbs).s, ceil(machine->profile->node_gbs / gbs));
  return limit;
}

static Text limit_text(const Machine *machine, const ProgramView *program, const Hotspot *hottest) {
  int threads = threads_of(program, hottest);
  double ceiling = threads * memory_ceiling(machine, program, threads);
  switch (program->bound) {
  case BOUND_MEMORY:
    return text(
        "Memory bandwidth limits the hot loops: %.50s goes through its arrays at %s GB/s or "
        "more%s. More cores help only until their NUMA node's memory is saturated; more NUMA nodes "
        "do help.",
        hottest->place.function, figure_text(threads * hottest->streamed_gbs).s,
        isnan(ceiling)
            ? ""
            : text(", and these cores' calibrated bandwidth is %s GB/s", figure_text(ceiling).s).s);
  case BOUND_LATENCY:
    return text(
        "Memory latency limits the hot loops: they wait for loads that are scattered over large "
        "arrays. More cores help, because their waits overlap. Huge pages may help too.");
  case BOUND_COMPUTE:
    return text("Arithmetic limits the hot loops, which need little memory bandwidth. More cores "
                "help, on any NUMA node.%s",
                hottest->vectorised < 0.2 ? " The hottest loop is not vectorised." : "");
  default: return undecided_text(machine, program, hottest, ceiling);
  }
}

void judge_bounds(const Machine *machine, ProgramView *program) {
  double samples[BOUND_COUNT] = {0}, work = (double)program->work_samples;
  const Hotspot *hottest[BOUND_COUNT] = {0};
  for (Hotspot *hotspot = program->hotspots; hotspot < program->hotspots + program->hotspot_count;
       hotspot++) {
    hotspot->bound = bound_of(machine, program, hotspot);
    if (hotspot->serial && program->team > 1 &&
        program->serial_share < 0.9) { // more cores do not touch it
      work -= (double)hotspot->samples;
      continue;
    }
    samples[hotspot->bound] += (double)hotspot->samples;
    if (!hottest[hotspot->bound]) hottest[hotspot->bound] = hotspot;
  }
  double decided = samples[BOUND_MEMORY] + samples[BOUND_LATENCY] + samples[BOUND_COMPUTE];
  program->bound = BOUND_UNKNOWN;
  for (BoundBy bound = BOUND_MEMORY; bound < BOUND_COUNT; bound++)
    if (samples[bound] >= 0.5 * work && samples[bound] >= 0.65 * decided &&
        program->samples >= SAMPLES_FOR_TIME && hottest[bound])
      program->bound = bound;
  const Hotspot *telling = hottest[program->bound] ? hottest[program->bound] : program->hotspots;
  program->limit = program->hotspot_count && program->decoded
                       ? limit_text(machine, program, telling)
                       : (Text){""};
}
