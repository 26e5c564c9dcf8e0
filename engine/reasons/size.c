// The reasons that lie in the size of the data, and what is said when no other is found.
#include "engine/reasons/reasons.h"

#include <math.h>

// A step this short is mostly its own beginning and end, wherever the data lies.
bool short_steps(const Evidence *evidence, Explanation *explanation) {
  static const double call_seconds = 5e-8, gate_seconds = 3e-7, brief = 1e-5, notable_wait = 0.3,
                      slow_l1_gbs = 50;
  const Snapshot *snapshot = evidence->snapshot;
  const Demand *demand = evidence->demand;
  double step = snapshot->rates.step_seconds,
         work = demand->step.bytes / snapshot->thread_count / slow_l1_gbs / 1e9;
  // The clock is too coarse to time the barrier of the very shortest steps.
  bool team = snapshot->thread_count > 1,
       tiny = step < call_seconds + gate_seconds * log2(snapshot->thread_count),
       idle = team && demand->modelled && !demand->compute_bound && demand->further_passes == 0 &&
              !demand_waits(demand) && evidence->sources.main == FROM_L1 && work < step / 2;
  if (!tiny && !(step < brief && (idle || mean_barrier_share(snapshot) > notable_wait)))
    return false;
  explanation->why =
      text("A step takes only %s, so much of the time goes to %s.", seconds_text(step).s,
           team ? "the barriers between the steps" : "starting and ending it");
  advise(evidence, explanation, KNOB_SIZE, "auto", "Do more work in each step");
  return explanation->caveat = true;
}

// A few times the size of L2 is safe anywhere. The rest of an L3 may be other people's.
const char *doubt_about_cache(const Evidence *evidence) {
  static const double far_below = 0.6, slowest_l3_ns = 60;
  const Machine *machine = evidence->machine;
  const Snapshot *snapshot = evidence->snapshot;
  if (evidence->sources.main != FROM_L3 || snapshot->source != SOURCE_MEASURED) return NULL;
  if (snapshot->prediction.step_seconds < far_below * snapshot->rates.step_seconds ||
      (evidence->demand->access == ACCESS_DEPENDENT && snapshot->rates.own > slowest_l3_ns))
    return "the speed is far below that cache's, perhaps because other work shares it";
  double safe = machine_groups_in(machine, &evidence->cpus, LEVEL_L2) *
                (double)cpu_bytes_within(machine->cpus, LEVEL_LLC);
  bool calibrated = machine->profile && !isnan(machine->profile->l3_bytes);
  return calibrated || snapshot->data_bytes <= safe
             ? NULL
             : "other work may share that cache, and no calibration has measured how much is left";
}

// With other knobs, the code may be slower than the cache.
static bool runs_at_the_caches_rate(const Evidence *evidence) {
  static const KnobId slowing[] = {KNOB_IMPL, KNOB_ISA, KNOB_SCHEDULE, KNOB_CHUNK};
  const Demand *demand = evidence->demand;
  for (int i = 0; i < COUNT_OF(slowing); i++)
    if (!settings_is_default(&evidence->snapshot->asked, slowing[i])) return false;
  return demand->access == ACCESS_STREAMS && !demand->only_from_memory &&
         demand_flops_per_byte(demand) < 0.2;
}

bool fits_in_cache(const Evidence *evidence, Explanation *explanation) {
  const Demand *demand = evidence->demand;
  const Sources *sources = &evidence->sources;
  if (!demand->modelled || demand->compute_bound || demand_waits(demand) || !evidence->in_cache)
    return false;
  static const char *const names[] = {"L1", "L2", "last-level cache"};
  From last = FROM_L3;
  while (last > sources->main && sources->share[last] < NOTABLE_SOURCE) last--;
  Text bytes = bytes_text(evidence->snapshot->data_bytes),
       room =
           bytes_text(cache_room(evidence->machine, &evidence->cpus, (Level)(LEVEL_CORE + last)));
  const char *doubt = doubt_about_cache(evidence),
             *so = runs_at_the_caches_rate(evidence) ? "this measures the cache, not the memory"
                                                     : "memory bandwidth does not matter";
  if (doubt)
    explanation->why = text("It is not known whether cache or memory serves the %s of data. They "
                            "would fit in %s of %s, but %s.",
                            bytes.s, room.s, names[last], doubt);
  else if (sources->share[last] > 1 - NOTABLE_SOURCE)
    explanation->why = text("The %s of data fit in the threads' %s of %s, so %s.", bytes.s, room.s,
                            names[last], so);
  else
    explanation->why =
        text("The %s of data come from %s, so %s.", bytes.s, sources_text(sources).s, so);
  advise(evidence, explanation, KNOB_SIZE, "auto", "Use more data than the caches hold");
  return explanation->caveat = true;
}

void admit_low_rate(const Evidence *evidence, Explanation *explanation) {
  if (evidence->demand->compute_bound && share_of_peak(evidence->snapshot) < 0.5)
    text_add(&explanation->why, " It is not known why the rate is so far below the peak.");
}

bool nothing_amiss(const Evidence *evidence, Explanation *explanation) {
  const Machine *machine = evidence->machine;
  const Snapshot *snapshot = evidence->snapshot;
  int threads = snapshot->thread_count;
  const char *own =
      machine_groups_in(machine, &evidence->cpus, LEVEL_CORE) == threads ? "core" : "CPU";
  if (!evidence->pinned)
    explanation->why = text("Linux chooses CPUs for the unpinned thread%s", plural(threads));
  else
    explanation->why = text("%s thread has a %s of its own", threads > 1 ? "Each" : "The", own);
  bool streams = evidence->demand->access == ACCESS_STREAMS && evidence->cache_bytes > 0 &&
                 snapshot->data_bytes > 2 * evidence->cache_bytes;
  double of_peak = share_of_peak(snapshot);
  if (evidence->demand->compute_bound)
    text_add(&explanation->why, "%s.",
             isnan(of_peak)
                 ? ""
                 : text("; the rate is %s of the peak FLOP rate", percent_text(of_peak).s).s);
  else if (isnan(snapshot->local))
    text_add(&explanation->why, "; it is unknown which pages are local.");
  else if (streams)
    text_add(&explanation->why, "; %s are read from %slocal memory.",
             bytes_text(snapshot->data_bytes).s, snapshot->local < 0.95 ? "mostly " : "");
  else
    text_add(&explanation->why, "; %s of the work is on local memory.",
             percent_text(snapshot->local).s);
  admit_low_rate(evidence, explanation);
  return explanation->routine = true;
}
