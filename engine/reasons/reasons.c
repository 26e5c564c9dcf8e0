#include "engine/reasons/reasons.h"

#include <stdarg.h>
#include <stdio.h>

const Reasons *reasons_of(const Workload *workload) {
  static const Reasons none;
  return workload->reasons ? workload->reasons : &none;
}

double part_weight(const Plan *plan, int position) {
  const Reasons *own = reasons_of(plan->workload);
  bool has_block = plan->schedule == SCHEDULE_STEAL ||
                   (plan->schedule == SCHEDULE_STATIC && plan->chunk == CHUNK_BLOCK);
  return own->share_of_block && has_block ? plan->threads * own->share_of_block(plan, position) : 1;
}

double mean_barrier_share(const Snapshot *snapshot) {
  double mean = 0;
  for (int i = 0; i < snapshot->thread_count; i++)
    mean += snapshot->threads[i].barrier_share / snapshot->thread_count;
  return mean;
}

void advise(const Evidence *evidence, Explanation *explanation, KnobId knob, const char *value,
            const char *format, ...) {
  Settings changed = evidence->snapshot->asked;
  settings_change(&changed, knob, value);
  Error error;
  // A GPU that the workload cannot use is refused, so advice may switch that off.
  bool acts = knob == KNOB_GPU || knob_applies(knob, settings_workload(&changed));
  if (words_hold(evidence->snapshot->inert_knobs, knobs[knob].name) &&
      settings_is_default(&changed, knob))
    return; // it does the same already
  if (explanation->value || !acts || settings_is(&evidence->snapshot->asked, knob, value) ||
      !plan_possible(evidence->machine, &changed, &error))
    return;
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(explanation->advice.s, sizeof explanation->advice.s, format, arguments);
  va_end(arguments);
  explanation->knob = knob;
  explanation->value = settings_get(&changed, knob);
}
