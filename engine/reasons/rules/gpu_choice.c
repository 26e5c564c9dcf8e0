#include "engine/reasons/rules/gpu_choice.h"

#include "engine/launch/launchers.h"
#include "engine/snapshot/gpu_use.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static const double idle_load = 0.05;

// An entry is a place among the cards, or the start of a UUID. Returns the card's number, or -1.
static int card_named(const Snapshot *snapshot, const IdSet *among, const char *entry) {
  long place = isdigit((unsigned char)*entry) ? strtol(entry, NULL, 10) : -1;
  IDSET_EACH (number, among)
    if (!place-- || !strncmp(snapshot->gpus[number].uuid, entry, strlen(entry))) return number;
  return -1;
}

// As CUDA does, this stops at the first entry that names no card.
static IdSet cards_among(const Snapshot *snapshot, const IdSet *among, const char *list) {
  IdSet cards = {0};
  for (Text entry; words_next(&list, &entry);) {
    int number = card_named(snapshot, among, entry.s);
    if (number < 0) break;
    idset_add(&cards, number);
  }
  return cards;
}

static int count_entries(const char *list) {
  int count = 0;
  for (Text entry; words_next(&list, &entry);) count++;
  return count;
}

// A list counts either all the machine's cards, or only those that a device cgroup lets through.
// A reading of it is believed only if it includes the card that is in use.
static IdSet cards_listed(const Snapshot *snapshot, const IdSet *reach, const char *list,
                          int used) {
  IdSet all = {0};
  for (int i = 0; i < snapshot->gpu_count; i++) idset_add(&all, i);
  IdSet cards = cards_among(snapshot, &all, list);
  if (idset_has(&cards, used) && idset_within(&cards, reach)) return cards;
  cards = cards_among(snapshot, reach, list);
  return idset_has(&cards, used) ? cards : (IdSet){0};
}

// CUDA opens every card that the process's device cgroup or container lets it reach.
static IdSet cards_in_reach(const Snapshot *snapshot, const ProcessView *process) {
  IdSet cards = {0};
  for (int i = 0; i < snapshot->gpu_count; i++)
    if (process->open_gpus ? words_hold(process->open_gpus, snapshot->gpus[i].bus_id)
                           : *snapshot->gpus[i].uuid != '\0')
      idset_add(&cards, i);
  return cards;
}

static bool is_idle(const Snapshot *snapshot, int number) {
  const GpuView *gpu = &snapshot->gpus[number];
  return gpu->mean_busy < idle_load && gpu->busy < idle_load &&
         gpu->processes == gpu_share(snapshot, number).strays;
}

GpuChoice gpu_choice(const Snapshot *snapshot, const ProcessView *process, int used) {
  const char *environment = process->environment;
  Text listed = environment_word(environment, VISIBLE_GPUS), granted = scheduler_gpus(environment);
  GpuChoice choice = {.named = *listed.s || *granted.s};
  // A scheduler's other cards may be idle only until the job that has them needs them.
  if (!environment || (!choice.named && (scheduler_of(environment) || !process->allocation_known)))
    return choice;
  IdSet reach = cards_in_reach(snapshot, process),
        visible = *listed.s ? cards_listed(snapshot, &reach, listed.s, used) : reach;
  // A scheduler numbers all of the host's cards, which we cannot do from inside a container.
  choice.own = *granted.s && count_entries(granted.s) < idset_count(&reach)
                   ? cards_listed(snapshot, &reach, granted.s, used)
                   : reach;
  choice.hidden = *granted.s && idset_count(&visible) == 1 && idset_count(&choice.own) > 1;
  if (!choice.hidden) idset_intersect(&choice.own, &visible);
  choice.is_all = idset_equal(&choice.own, &visible);
  const char *rest = listed.s;
  Text entry;
  IdSet first = words_next(&rest, &entry) ? cards_listed(snapshot, &reach, entry.s, used) : reach;
  choice.took_first = idset_next(&first, -1) == used;
  // A card of another model may be there only for a display.
  IDSET_EACH (number, &choice.own)
    if (number != used && is_idle(snapshot, number) &&
        !strcmp(snapshot->gpus[number].name, snapshot->gpus[used].name))
      idset_add(&choice.idle, number);
  return choice;
}
