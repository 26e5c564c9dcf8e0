#include "engine/reasons/explain.h"

#include "engine/plan/program/knobs.h"
#include "engine/reasons/bottleneck.h"
#include "engine/reasons/doctor.h"
#include "engine/reasons/model/ceilings.h"
#include "engine/reasons/model/placed.h"

#include <math.h>

static Evidence gather(const Machine *machine, const Snapshot *snapshot) {
  Evidence evidence = {machine,
                       snapshot,
                       &snapshot->resolved,
                       &snapshot->demand,
                       .pinned = snapshot->threads[0].planned_cpu != UNPINNED,
                       .auto_threads = plan_auto_threads(machine, NULL)};
  for (int i = 0; i < snapshot->thread_count; i++)
    idset_add(&evidence.cpus, snapshot->threads[i].cpu);
  evidence.domains = machine_groups_in(machine, &evidence.cpus, LEVEL_DOMAIN);
  evidence.cache_bytes = cache_room(machine, &evidence.cpus, LEVEL_LLC);
  evidence.sources = data_sources(machine, snapshot, snapshot->data_bytes);
  evidence.in_cache = evidence.sources.share[FROM_MEMORY] == 0;
  return evidence;
}

// The first that speaks gives the WHY. If no knob mends that fault, as when other work takes the
// CPUs, a lesser fault's change is still worth making.
static void ask_in_turn(const Evidence *evidence, Reason *const *reasons, int count,
                        Snapshot *snapshot) {
  Explanation *first = &snapshot->explanation;
  for (int i = 0; i < count; i++) {
    Explanation found = {0};
    if (!reasons[i] || !reasons[i](evidence, &found)) continue;
    if (!*first->why.s) {
      *first = found;
      continue;
    }
    if (found.fault || found.caveat) notes_add(&snapshot->notes, found.why);
    if (first->fault && !first->value && found.fault && found.value) {
      first->advice = found.advice;
      first->knob = found.knob;
      first->value = found.value;
    }
  }
}

static void explain_rate(const Machine *machine, Snapshot *snapshot) {
  const Reasons *own = reasons_of(settings_workload(&snapshot->asked));
  Reason *const on_cpus[] = {lost_pin,          throttled,    shared_cpu,    too_many_threads,
                             stuck_on_isolated, other_load,   tiny_chunks,   huge_chunks,
                             own->major,        short_steps,  fits_in_cache, pages_on_one_node,
                             remote_pages,      smt_siblings, packed_domain, own->minor,
                             shared_memory,     imbalance,    idle_cores,    nothing_amiss};
  Reason *const on_gpu[] = {pageable_copies, far_from_gpu,   link_bound,  own->on_gpu,
                            launch_bound,    too_few_blocks, shared_card, arithmetic_bound,
                            fits_in_l2,      device_bound};
  Evidence evidence = gather(machine, snapshot);
  bottleneck_predict(machine, snapshot);
  snapshot->delivery = estimate_delivery(machine, snapshot);
  if (settings_on_gpu(evidence.knobs))
    ask_in_turn(&evidence, on_gpu, COUNT_OF(on_gpu), snapshot);
  else
    ask_in_turn(&evidence, on_cpus, COUNT_OF(on_cpus), snapshot);
  Explanation *explanation = &snapshot->explanation;
  bool routine = explanation->routine;
  bottleneck_name(&evidence, explanation);
  if (snapshot->demand.modelled) bottleneck_advise(&evidence, explanation);
  if (own->offer && routine && !*explanation->advice.s) own->offer(&evidence, explanation);
}

static Text load_text(const Machine *machine, const Snapshot *snapshot) {
  int known = 0, busy = 0, usable = idset_count(&machine->usable);
  for (int i = 0; i < machine->cpu_count; i++) {
    if (!idset_has(&machine->usable, machine->cpus[i].id)) continue;
    known += !isnan(snapshot->cpus[i].other);
    busy += snapshot->cpus[i].other >= NOTABLE_LOAD;
  }
  if (!known) return text("No experiment is running.");
  if (!busy) return text("No experiment is running, and no CPU that you may use is busy.");
  return text("Other work is using %d of your %d CPU%s.", busy, usable, plural(usable));
}

void explain(const Machine *machine, Snapshot *snapshot) {
  Explanation *explanation = &snapshot->explanation;
  *explanation = (Explanation){0};
  diagnose(machine, snapshot);
  snapshot->disturbed =
      snapshot->phase == PHASE_RUNNING && findings_get(&snapshot->findings, RULE_OTHER_LOAD);
  if (machine->profile && snapshot->phase != PHASE_WATCHING)
    add_roofs(machine, &snapshot->prediction);
  switch (snapshot->phase) {
  case PHASE_WATCHING:
    explanation->why = job_summary(snapshot);
    prescribe(machine, snapshot, true);
    diagnose_program(machine, snapshot);
    if (settings_are_of_program(&snapshot->asked))
      *explanation = advise_on_program(machine, snapshot);
    break;
  case PHASE_IDLE: explanation->why = load_text(machine, snapshot); break;
  case PHASE_PREPARING:
    explanation->why =
        text("Timing starts when the arrays are filled and a result has been checked.");
    break;
  case PHASE_PAUSED:
    explanation->why =
        text("The threads are asleep. The pages and the figures are those of the last trial.");
    break;
  case PHASE_REFUSED:
    *explanation = (Explanation){.why = snapshot->status, .fault = true};
    advise(&(Evidence){machine, snapshot}, explanation, KNOB_GPU, "off", "Run on the CPUs again");
    break;
  case PHASE_FAILED:
    *explanation =
        (Explanation){.why = text("The check failed, so there is no rate: %s.", snapshot->status.s),
                      .fault = true};
    break;
  case PHASE_RUNNING:
  case PHASE_PLANNED: explain_rate(machine, snapshot); break;
  }
}

Snapshot *model_snapshot(const Machine *machine, const Plan *plan) {
  Snapshot *snapshot = placed_as_planned(machine, plan);
  explain(machine, snapshot);
  return snapshot;
}
