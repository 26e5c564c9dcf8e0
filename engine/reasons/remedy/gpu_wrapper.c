// The launchers' own options for this depend on how the GPUs were asked for, and on the cluster's
// setup. A shell round each rank works with all of them.
#include "engine/reasons/remedy/gpu_wrapper.h"

#include "engine/reasons/rules/gpu_choice.h"
#include "engine/snapshot/gpu_use.h"

#include <string.h>

static Text first_numbers(int count) {
  Text list = {""};
  for (int i = 0; i < count; i++) text_join(&list, ",", text("%d", i).s);
  return list;
}

bool wrap_for_gpus(const Patient *patient, Restart *restart) {
  const char *environment = patient->lead->environment;
  IdSet used = process_gpus(patient->snapshot, patient->lead);
  if (!patient->launcher || !environment_has(environment, patient->launcher->local_rank) ||
      idset_count(&used) != 1)
    return false;
  GpuChoice choice = gpu_choice(patient->snapshot, patient->lead, idset_next(&used, -1));
  int count = idset_count(&choice.own);
  Text list = environment_word(environment, VISIBLE_GPUS);
  // The ranks take all the cards of the list, and a script round them must leave it alone.
  // A program that asks for a later card would fail if it saw only one.
  if (!choice.is_all || !choice.took_first || idset_count(&choice.idle) != count - 1 ||
      strcmp(list.s, environment_word(patient->environment, VISIBLE_GPUS).s) != 0)
    return false;
  // The next job may get other cards, so only the scheduler can give the list.
  if (!scheduler_of(environment))
    launch_set(&restart->launch, VISIBLE_GPUS, *list.s ? list.s : first_numbers(count).s);
  else if (!*list.s || !*scheduler_gpus(environment).s)
    return false;
  Words *wrapper = &restart->launch.wrapper;
  words_add_each(wrapper, "bash -c");
  words_add(wrapper,
            "gpus=(${" VISIBLE_GPUS "//,/ }); " VISIBLE_GPUS
            "=${gpus[%s %% ${#gpus[@]}]} exec \"$0\" \"$@\"",
            patient->launcher->local_rank);
  restart->gpus = choice.own;
  return true;
}
