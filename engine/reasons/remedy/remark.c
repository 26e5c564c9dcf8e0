#include "engine/reasons/remedy/remark.h"

#include "engine/snapshot/jobs.h"

#include <string.h>

// The first of them that a program can size from inside, or NULL.
static const Runtime *with_a_call(const Pools *pools) {
  for (const Pool *pool = pools->list; pool < pools->list + pools->count; pool++)
    if (pool->runtime->call) return pool->runtime;
  return NULL;
}

static Text how_to_resize(const Patient *patient, const Pools *pools, int threads) {
  Text remark = text("There are enough CPUs for %d thread%s%s", threads, plural(threads),
                     patient->member_count > 1 ? " in each process" : "");
  const Runtime *runtime = with_a_call(pools);
  if (runtime)
    text_add(&remark, ", which must be set inside the program: for %s, with %s.", runtime->name,
             phrase_with(runtime->call, "{threads}", threads).s);
  else if (!patient->lead->libraries)
    text_add(&remark, ", but its libraries are unknown, so numawhy cannot tell how to set that.");
  else
    text_add(&remark,
             ", but numawhy cannot tell how to set that for this thread pool%s: use the program's "
             "own setting.",
             environment_has(pools->environment, "OMP_NUM_THREADS")
                 ? ", which ignores OMP_NUM_THREADS"
                 : "");
  return remark;
}

static Text what_is_resized(const Pools *pools, const Restart *restart) {
  Text names = pools_text(pools);
  Text remark = text("The command gives %s %d thread%s.",
                     *names.s && !pools_nested(pools) ? names.s : restart->resized->name,
                     restart->threads, plural(restart->threads));
  const Runtime *runtime = pools_nested(pools) ? NULL : with_a_call(pools);
  if (runtime)
    text_add(&remark, " If that changes nothing, use %s.",
             phrase_with(runtime->call, "{threads}", restart->threads).s);
  return remark;
}

static Text starter_text(const ProcessView *starter) {
  return is_shell(starter->name) ? text("the shell script") : text("%s", starter->name);
}

Text restart_remark(const Patient *patient, const Restart *restart) {
  const Member *lead = patient_member(patient, patient->lead);
  if (restart->threads && !restart->resized)
    return how_to_resize(patient, &lead->pools, restart->threads);
  if (restart->overruled)
    return text("Each rank gets its variables from %s: %s %s there.",
                starter_text(patient->starter).s,
                strchr(restart->overruled, '=') ? "set" : "do not set", restart->overruled);
  Text remark = restart->resized ? what_is_resized(&lead->pools, restart) : (Text){""},
       replaced = {""};
  if (restart->sized_by_option && restart->sized_by_option->replaces)
    replaced = text("%s", restart->sized_by_option->replaces);
  if (restart->unpinned_by_option)
    text_join(&replaced, ", and any ", restart->unpinned_by_option->unpin_replaces);
  if (*replaced.s) text_join(&remark, " ", text("Leave out any %s of your own.", replaced.s).s);
  if (restart->launch.launcher.count)
    text_join(&remark, " ", "Keep your launcher's other options.");
  if (patient->starter && !patient->launcher)
    text_join(&remark, " ",
              text("Make the change in %s, which starts it.", starter_text(patient->starter).s).s);
  else if (patient->copies > 1)
    text_join(&remark, " ",
              restart->masks_differ
                  ? "Do so for each copy of the program, and keep its own taskset."
                  : "Do so for each copy of the program.");
  return remark;
}
