#include "engine/observe/numa_maps.h"

#include "engine/base/file.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

// Smaller files are mostly the program itself, its locale and the like.
static const double least_data_file_bytes = MIB;

// The number after " key=", or 0. The kernel escapes the spaces in a file's name.
static double field(const char *line, const char *key) {
  const char *at = strstr(line, key);
  return at ? strtod(at + strlen(key), NULL) : 0;
}

// "bind=static:0-1", "prefer (many):0" or "weighted interleave:0,2". False without a list of nodes.
static bool parse_policy(const char *line, MemoryPolicy *policy, IdSet *nodes) {
  line += strspn(line, " ");
  if (!strncmp(line, "weighted ", strlen("weighted "))) line += strlen("weighted ");
  for (*policy = 0; *policy < POLICY_COUNT; ++*policy) {
    size_t length = strlen(policy_names[*policy]);
    if (strncmp(line, policy_names[*policy], length) != 0) continue;
    line += length;
    if (!strncmp(line, " (many)", strlen(" (many)"))) line += strlen(" (many)");
    line += strcspn(line, ": ");
    return *line == ':' &&
           idset_parse(text("%.*s", (int)strcspn(line + 1, " "), line + 1).s, nodes);
  }
  return false;
}

static bool is_library(const char *path, size_t length) {
  for (const char *at = path; (at = memmem(at, length - (size_t)(at - path), ".so", 3)); at += 3)
    if (strchr(". \\", at[3])) return true;
  return false;
}

typedef enum { PAGES_OWN, PAGES_MAPPED, PAGES_OF_NO_DATA } PageKind;

static PageKind kind_of(const char *line, double pages, double bytes) {
  const char *path = strstr(line, " file=");
  if (!path || field(line, " anon=") > pages / 2) return PAGES_OWN;
  path += strlen(" file=");
  size_t length = strcspn(path, " ");
  if (is_library(path, length)) return PAGES_OF_NO_DATA;
  // Shared anonymous memory, System V's and memfd's all show as deleted files.
  if (strstr(path, " huge ") || memmem(path, length, "(deleted)", strlen("(deleted)")))
    return field(line, " mapmax=") > 1 ? PAGES_MAPPED : PAGES_OWN;
  bool device = !strncmp(path, "/dev/", 5) && strncmp(path, "/dev/shm/", 9) != 0;
  return device || bytes < least_data_file_bytes ? PAGES_OF_NO_DATA : PAGES_MAPPED;
}

// Takes the next " N0=5" off a line. False at its end.
static bool next_count(const Machine *machine, const char **line, int *node, double *pages) {
  for (char *rest; (*line = strstr(*line, " N"));) {
    *line += strlen(" N");
    *node = machine_node(machine, (int)strtol(*line, &rest, 10));
    if (*node < 0 || rest == *line || *rest != '=') continue;
    *pages = strtod(rest + 1, NULL);
    return true;
  }
  return false;
}

// "7f00 bind:0-1 anon=8 dirty=8 N0=5 N1=3 kernelpagesize_kB=4"
void numa_maps_add(const Machine *machine, const char *line, Mappings *sums) {
  double page_bytes = KIB * field(line, " kernelpagesize_kB="), all = 0, pages;
  int node;
  for (const char *at = line; next_count(machine, &at, &node, &pages);) all += pages;
  PageKind kind = kind_of(line, all, all * page_bytes);
  double *bytes = kind == PAGES_OWN ? sums->node_bytes : sums->mapped_bytes;
  if (!(all > 0) || kind == PAGES_OF_NO_DATA || !bytes) return;
  MemoryPolicy policy = POLICY_BIND;
  IdSet nodes = {0};
  bool governed = kind == PAGES_OWN && parse_policy(line, &policy, &nodes);
  // Among the several nodes of a binding or a preference, it is the first touch that chooses.
  bool chooses = governed && (policy == POLICY_INTERLEAVE || idset_count(&nodes) == 1);
  for (const char *at = line; next_count(machine, &at, &node, &pages);) {
    bytes[node] += pages * page_bytes;
    if (chooses && idset_has(&nodes, machine->nodes[node].id))
      sums->directed_bytes += pages * page_bytes;
  }
  if (kind == PAGES_MAPPED)
    sums->mapped_share += all * page_bytes / fmax(field(line, " mapmax="), 1);
  if (!governed) return;
  sums->policy_bytes[policy] += all * page_bytes;
  idset_unite(&sums->policy_nodes[policy], &nodes);
}

bool numa_maps_read(const Machine *machine, int pid, uintptr_t begin, uintptr_t end,
                    Mappings *sums) {
  FILE *file = fopen(text("/proc/%d/numa_maps", pid).s, "re");
  if (!file) return false;
  char *line = NULL, *rest;
  for (size_t size = 0; getline(&line, &size, file) > 0;) {
    uintptr_t address = strtoul(line, &rest, 16);
    if (address >= end) break;
    if (address >= begin) numa_maps_add(machine, rest, sums);
  }
  free(line);
  fclose(file);
  return true;
}

double huge_share_at(const void *begin) {
  FILE *file = fopen("/proc/self/smaps", "re");
  if (!file) return NAN;
  Text heading = text("%08lx-", (unsigned long)begin);
  bool found = false;
  double resident = NAN, huge = NAN;
  for (char line[512]; isnan(huge) && fgets(line, sizeof line, file);) {
    found |= !strncmp(line, heading.s, strlen(heading.s));
    if (found && isnan(resident)) resident = keyed_number(line, "Rss");
    if (found) huge = keyed_number(line, "AnonHugePages");
  }
  fclose(file);
  return huge / resident;
}
