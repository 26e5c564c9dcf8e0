// CPU lists and likwid's expressions: 0,2,4-6  S0:0-2  E:N:4:2:4  M:scatter  S0:0@S1:0
#include "engine/plan/pinning.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { MOST_FIELDS = 5 };

typedef struct {
  char letter;
  const char *noun;
  Level level;
  Pin scatter;
} Domain;

static const Domain domains[] = {
    {'N', "machine", LEVEL_COUNT, PIN_CORES},
    {'S', "socket", LEVEL_PACKAGE, PIN_SOCKETS},
    {'M', "NUMA domain", LEVEL_DOMAIN, PIN_NUMA},
    {'C', "last-level cache", LEVEL_LLC, PIN_L3},
};

static const Domain *find_domain(const char *name, Error *error) {
  for (int i = 0; i < COUNT_OF(domains); i++)
    if (domains[i].letter == toupper((unsigned char)*name)) return &domains[i];
  error_set(error, "'%.20s' is not a likwid domain (N, S0, M0, C0)", name);
  return NULL;
}

static bool domain_cpus(const Machine *machine, const char *name, Pin pin, CpuOrder *cpus,
                        Error *error) {
  const Domain *domain = find_domain(name, error);
  if (!domain) return false;
  if (!strcasecmp(name, "N")) {
    pin_order(machine, pin, 0, cpus);
    return true;
  }
  int64_t nth;
  if (domain->level == LEVEL_COUNT || !parse_count(name + 1, &nth))
    return fail(error, "'%.20s' is not a likwid domain (N, S0, M0, C0)", name);
  int count = machine_groups_in(machine, &machine->usable, domain->level);
  if (nth >= count)
    return fail(error, "there is no %.20s: the usable CPUs lie in %d %s%s", name, count,
                domain->noun, plural(count));
  pin_order_within(machine, pin, domain->level, (int)nth, cpus);
  return true;
}

static bool read_list(const char *list, CpuOrder *part, Error *error) {
  part->count = parse_id_list(list, part->ids, THREAD_LIMIT, error);
  return part->count > 0;
}

static bool read_cpus(const Machine *machine, const char *list, CpuOrder *part, Error *error) {
  if (!read_list(list, part, error)) return false;
  for (const int *id = part->ids; id < part->ids + part->count; id++)
    if (!idset_has(&machine->usable, *id))
      return fail(error, "CPU %d %s (usable: %s)", *id,
                  machine_cpu(machine, *id) ? "may not be used by this process"
                                            : "is absent or offline",
                  idset_text(&machine->usable, 60).s);
  return true;
}

static bool read_indices(const Machine *machine, char **fields, CpuOrder *part, Error *error) {
  CpuOrder cpus;
  if (!domain_cpus(machine, fields[0], PIN_CORES, &cpus, error) ||
      !read_list(fields[1], part, error))
    return false;
  for (int *index = part->ids; index < part->ids + part->count; index++) {
    if (*index >= cpus.count)
      return fail(error, "%s has %d usable CPU%s, so its highest index is %d", fields[0],
                  cpus.count, plural(cpus.count), cpus.count - 1);
    *index = cpus.ids[*index];
  }
  return true;
}

// DOMAIN:COUNT or DOMAIN:COUNT:CHUNK:STRIDE
static bool read_strided(const Machine *machine, char **fields, int field_count, CpuOrder *part,
                         Error *error) {
  CpuOrder cpus;
  int64_t numbers[3] = {1, 1, 1};
  if (!domain_cpus(machine, fields[0], PIN_COMPACT, &cpus, error)) return false;
  for (int i = 1; i < field_count; i++)
    if (!parse_count(fields[i], &numbers[i - 1]) || !numbers[i - 1] ||
        numbers[i - 1] > THREAD_LIMIT)
      return fail(error, "'%.20s' is not a count from 1 to %d", fields[i], THREAD_LIMIT);
  int64_t count = numbers[0], chunk = numbers[1], stride = numbers[2];
  for (part->count = 0; part->count < count; part->count++) {
    int64_t index = part->count / chunk * stride + part->count % chunk;
    if (index >= cpus.count)
      return fail(error, "that needs more than the %d usable CPU%s of %s", cpus.count,
                  plural(cpus.count), fields[0]);
    part->ids[part->count] = cpus.ids[index];
  }
  return true;
}

static bool read_part(const Machine *machine, char *written, CpuOrder *part, Error *error) {
  char *fields[MOST_FIELDS + 1] = {0};
  int count = 0;
  if (!strncasecmp(written, "L:", 2)) written += 2; // "logical", which indices are anyway
  while (written && count <= MOST_FIELDS) fields[count++] = strsep(&written, ":");
  if (count == 1) return read_cpus(machine, fields[0], part, error);
  if ((count == 3 || count == MOST_FIELDS) && !strcasecmp(fields[0], "E"))
    return read_strided(machine, fields + 1, count - 1, part, error);
  if (count != 2)
    return fail(error, "not a likwid expression such as S0:0-3, E:N:4:2:4 or M:scatter");
  if (strcasecmp(fields[1], "scatter") != 0) return read_indices(machine, fields, part, error);
  const Domain *domain = find_domain(fields[0], error);
  if (!domain || fields[0][1]) return fail(error, "scatter needs N, S, M or C, without a number");
  pin_order(machine, domain->scatter, 0, part);
  return true;
}

bool pin_parse(const Machine *machine, const char *written, CpuOrder *order, Error *error) {
  char *copy = memcpy(allocate(1, strlen(written) + 1), written, strlen(written));
  CpuOrder part;
  bool good = true;
  order->count = 0;
  for (char *rest = copy; good && rest;) {
    good = read_part(machine, strsep(&rest, "@"), &part, error) &&
           (order->count + part.count <= THREAD_LIMIT ||
            fail(error, "more than the limit of %s threads", count_text(THREAD_LIMIT).s));
    for (int i = 0; good && i < part.count; i++) order->ids[order->count++] = part.ids[i];
  }
  free(copy);
  return good;
}
