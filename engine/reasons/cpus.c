// Reasons that lie in where the threads run.
#include "engine/reasons/reasons.h"

#include <math.h>

// The doctor's rules judge our own team as they judge any job. All that is added here is the knob.
static bool adopt(const Evidence *evidence, Explanation *explanation, RuleId rule) {
  const Finding *finding = findings_get(&evidence->snapshot->findings, rule);
  if (finding) explanation->why = finding->evidence;
  return explanation->fault = finding;
}

bool lost_pin(const Evidence *evidence, Explanation *explanation) {
  for (int i = 0; evidence->pinned && i < evidence->snapshot->thread_count; i++) {
    const ThreadView *thread = &evidence->snapshot->threads[i];
    IdSet planned = idset_of(thread->planned_cpu);
    if (thread->cpu < 0 || idset_equal(&thread->allowed, &planned)) continue;
    explanation->why =
        text("Thread %d is no longer pinned to CPU %d: something else set its affinity mask to %s.",
             i, thread->planned_cpu, idset_text(&thread->allowed, 30).s);
    return explanation->fault = true;
  }
  return false;
}

bool throttled(const Evidence *evidence, Explanation *explanation) {
  if (!adopt(evidence, explanation, RULE_CPU_QUOTA)) return false;
  if (evidence->snapshot->thread_count > evidence->auto_threads)
    advise(evidence, explanation, KNOB_THREADS, "auto",
           "Run no more threads than the CPU quota allows");
  return true;
}

bool shared_cpu(const Evidence *evidence, Explanation *explanation) {
  if (!adopt(evidence, explanation, RULE_SHARED_CPU)) return false;
  advise(evidence, explanation, KNOB_PIN, "numa", "Give each thread a CPU of its own");
  return true;
}

bool too_many_threads(const Evidence *evidence, Explanation *explanation) {
  if (!adopt(evidence, explanation, RULE_OVERSUBSCRIBED)) return false;
  advise(evidence, explanation, KNOB_THREADS, "auto", "Run no more threads than there are cores");
  return true;
}

bool stuck_on_isolated(const Evidence *evidence, Explanation *explanation) {
  if (!adopt(evidence, explanation, RULE_ISOLATED_CPUS)) return false;
  advise(evidence, explanation, KNOB_PIN, "numa", "Give each thread a CPU of its own");
  return true;
}

// As pin numa would choose, if the CPUs with other work were not there.
static void advise_quiet_cpus(const Evidence *evidence, Explanation *explanation) {
  Machine quiet = *evidence->machine;
  quiet.usable = (IdSet){0};
  for (int i = 0; i < quiet.cpu_count; i++)
    if (idset_has(&evidence->machine->usable, quiet.cpus[i].id) &&
        evidence->snapshot->cpus[i].other < NOTABLE_LOAD / 2)
      idset_add(&quiet.usable, quiet.cpus[i].id);
  int threads = evidence->snapshot->thread_count;
  if (threads > MIN(machine_groups_in(&quiet, &quiet.usable, LEVEL_CORE), 16)) return;
  CpuOrder order;
  pin_order(&quiet, PIN_NUMA, 0, &order);
  Text list = {""};
  for (int i = 0; i < threads; i++) text_join(&list, ",", text("%d", order.ids[i]).s);
  advise(evidence, explanation, KNOB_PIN, list.s, "Move the threads to idle CPUs");
}

bool other_load(const Evidence *evidence, Explanation *explanation) {
  if (!adopt(evidence, explanation, RULE_OTHER_LOAD)) return false;
  advise_quiet_cpus(evidence, explanation);
  bool some_undisturbed = false;
  EACH_THREAD (thread, evidence->snapshot, evidence->snapshot->processes)
    some_undisturbed |= thread->waiting < NOTABLE_LOAD / 4;
  if (some_undisturbed && evidence->snapshot->thread_count > 1 &&
      settings_is_default(evidence->knobs, KNOB_SCHEDULE))
    advise(evidence, explanation, KNOB_SCHEDULE, "steal",
           "Let the other threads help the disturbed ones");
  if (!explanation->value)
    explanation->advice =
        text("Measure on a compute node of your own, or when the other work has ended.");
  return true;
}

bool smt_siblings(const Evidence *evidence, Explanation *explanation) {
  if (!adopt(evidence, explanation, RULE_SMT_SIBLINGS)) return false;
  advise(evidence, explanation, KNOB_PIN, "numa", "Give each thread a core of its own");
  return true;
}

bool tiny_chunks(const Evidence *evidence, Explanation *explanation) {
  if (!evidence->demand->tiny_chunks) return false;
  const char *chunk = settings_get(evidence->knobs, KNOB_CHUNK);
  bool shared = settings_is(evidence->knobs, KNOB_SCHEDULE, "dynamic") &&
                evidence->snapshot->thread_count > 1;
  explanation->why = text("A chunk of %s is so little work that much of the time goes to %s.",
                          chunk, shared ? "waiting to be handed the next" : "starting the next");
  if (evidence->demand->chunks_share_lines)
    text_add(&explanation->why, " Different threads also write to the same cache lines.");
  advise(evidence, explanation, KNOB_CHUNK, "auto", "Hand out more work at a time");
  return explanation->fault = true;
}

bool huge_chunks(const Evidence *evidence, Explanation *explanation) {
  if (!evidence->demand->huge_chunks) return false;
  explanation->why =
      text("A chunk of %s is so large that one thread has %.1f times its fair share of the work.",
           settings_get(evidence->knobs, KNOB_CHUNK),
           evidence->demand->busiest_thread.share * evidence->snapshot->thread_count);
  advise(evidence, explanation, KNOB_CHUNK, "auto", "Hand out less work at a time");
  return explanation->fault = true;
}

bool imbalance(const Evidence *evidence, Explanation *explanation) {
  const Snapshot *snapshot = evidence->snapshot;
  double mean = mean_barrier_share(snapshot);
  if (!(mean > 0.2)) return false;
  explanation->why =
      text("The threads spend %s of their time at barriers, waiting for the slowest thread.",
           percent_text(mean).s);
  if (snapshot->rates.step_seconds < 1e-4)
    advise(evidence, explanation, KNOB_SIZE, "auto", "Give the threads more work between barriers");
  else if (settings_is_default(evidence->knobs, KNOB_SCHEDULE))
    advise(evidence, explanation, KNOB_SCHEDULE, "steal",
           "Let threads that finish early help the others");
  return true;
}

bool idle_cores(const Evidence *evidence, Explanation *explanation) {
  const Machine *machine = evidence->machine;
  int threads = evidence->snapshot->thread_count,
      cores = machine_groups_in(machine, &machine->usable, LEVEL_CORE);
  if (threads >= evidence->auto_threads) return false;
  explanation->why =
      text("%d of the %d usable cores %s in use.", threads, cores, threads == 1 ? "is" : "are");
  if (evidence->demand->modelled && settings_choice(evidence->knobs, KNOB_PIN) >= 0)
    advise(evidence, explanation, KNOB_THREADS, "auto", "Use more cores");
  admit_low_rate(evidence, explanation);
  return explanation->routine = true;
}
