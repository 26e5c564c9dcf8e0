#include "engine/studies/job.h"

#include "engine/plan/rank_share.h"
#include "engine/runtime/ranks.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int nearest_gpu(const Machine *machine, const int *rank_nodes) {
  int count = card_count(machine), nodes[MOST_DEVICES];
  for (int i = 0; i < count; i++) nodes[i] = card_at(machine, i).node;
  return rank_share_gpu(machine, rank_nodes, ranks()->count[COMM_HOST], ranks()->index[COMM_HOST],
                        nodes, count);
}

void job_take_share(Machine *machine, const Sweep *sweep) {
  int neighbours = ranks()->count[COMM_HOST];
  bool listed = false, on_gpu = false; // a list of CPUs is judged by the launcher's mask
  for (int i = 0; i < sweep->combinations; i++) {
    Settings settings = sweep_combination(sweep, i);
    listed |= isdigit((unsigned char)*settings_get(&settings, KNOB_PIN)) != 0;
    on_gpu |= settings_on_gpu(&settings);
  }
  IdSet *masks = ranks_collect(COMM_HOST, &machine->usable, sizeof(IdSet));
  if (!listed)
    machine->usable = rank_share_cpus(machine, masks, neighbours, ranks()->index[COMM_HOST]);
  int *nodes = ranks_collect(
      COMM_HOST, &(int){machine_home(machine, idset_next(&machine->usable, -1))}, sizeof(int));
  if (on_gpu) cards_discover(machine);
  machine->rank.gpu = nearest_gpu(machine, nodes);
  machine->rank.other_ranks = rank_count() - 1;
  machine->rank.neighbours = neighbours - 1;
  machine->limits.memory = memory_share(neighbours);
  machine->profile = NULL; // it was measured with the node to itself
  free(masks);
  free(nodes);
}

bool job_agree(const Sweep *sweep, Error *error) {
  // Knobs that need not agree may differ, as they must on unlike nodes.
  enum { TIME = MOST_KNOBS, TERMS };
  char own[TERMS][96] = {0}, (*all)[96];
  EACH_KNOB (knob)
    if (knobs[knob].must_agree)
      snprintf(own[knob], sizeof *own, "%s %s", knobs[knob].name, settings_get(&sweep->base, knob));
  for (const Axis *axis = sweep->axes; axis < sweep->axes + sweep->axis_count; axis++) {
    Text values = text("sweep %d, of %s", (int)(axis - sweep->axes) + 1, knobs[axis->knob].name);
    for (int i = 0; i < axis->count; i++)
      text_add(&values, " %s", knobs[axis->knob].must_agree ? axis->values[i] : "*");
    snprintf(own[axis->knob], sizeof *own, "%s", values.s);
  }
  snprintf(own[TIME], sizeof *own, "time %g, rounds %d and %d combinations", sweep->seconds,
           sweep->rounds, sweep->combinations);
  all = ranks_collect(COMM_JOB, own, sizeof own);
  int term = 0;
  while (term < TERMS && !strcmp(own[term], all[term])) term++;
  bool agreed = term == TERMS || fail(error, "it has %s, but rank 0 has %s",
                                      *own[term] ? own[term] : "no such sweep",
                                      *all[term] ? all[term] : "no such sweep");
  free(all);
  return agreed;
}

void job_agree_on_size(const Machine *machine, Settings *settings) {
  Plan plan;
  if (!settings_is_default(settings, KNOB_SIZE)) return;
  plan_make(machine, settings, &plan, &(Error){""});
  double negated = -(double)plan.demand.size;
  ranks_take_largest(&negated, 1);
  if (negated < 0) settings_put(settings, KNOB_SIZE, text("%.0f", -negated).s);
}
