#include "engine/machine/caches.h"

#include <math.h>

static const double overflows = 2; // of data so many times a cache's size, none stays in it

static const char *const from_names[FROM_COUNT] = {"L1", "L2", "L3", "memory"};

double cache_miss_share(double data_bytes, double cache_bytes) {
  return fmax(fmin((data_bytes / cache_bytes - CACHE_FILL) / (overflows - CACHE_FILL), 1), 0);
}

double cache_that_misses_half(double data_bytes) {
  return data_bytes / ((CACHE_FILL + overflows) / 2);
}

double cache_room(const Machine *machine, const IdSet *cpus, Level level) {
  double bytes = machine_cache_bytes(machine, cpus, level);
  if (level != LEVEL_LLC || bytes == 0) return bytes;
  const int *all = machine->group_count;
  int parts = machine_groups_in(machine, cpus, LEVEL_LLC);
  double each = bytes / parts;
  if (all[LEVEL_DOMAIN] > all[LEVEL_LLC]) {
    parts = machine_groups_in(machine, cpus, LEVEL_DOMAIN);
    each *= (double)all[LEVEL_LLC] / all[LEVEL_DOMAIN];
  }
  return parts * fmin(each, machine->profile ? machine->profile->l3_bytes : each);
}

Sources sources_of(double data_bytes, const double room[FROM_MEMORY]) {
  Sources sources = {.main = FROM_MEMORY};
  double missed = 1;
  for (From from = 0; from < FROM_MEMORY; from++) {
    double misses = fmin(cache_miss_share(data_bytes, room[from]), missed);
    sources.share[from] = missed - misses;
    missed = misses;
  }
  sources.share[FROM_MEMORY] = missed;
  for (From from = 0; from < FROM_MEMORY; from++)
    if (sources.share[from] > sources.share[sources.main]) sources.main = from;
  return sources;
}

Text sources_text(const Sources *sources) {
  Text names = {""};
  for (From from = 0; from < FROM_COUNT; from++)
    if (sources->share[from] >= NOTABLE_SOURCE) text_join(&names, " and ", from_names[from]);
  return names;
}
