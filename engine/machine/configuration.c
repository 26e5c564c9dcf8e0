#include "engine/machine/configuration.h"

#include "engine/base/file.h"
#include "engine/machine/huge_pages.h"

#include <math.h>
#include <string.h>

// Adds the first line of a file to a list, unless it is there already.
static void note_value(char *list, size_t size, Text directory, const char *name) {
  Text value, longer = text("%s", list);
  file_peek(directory.s, name, value.s, sizeof value.s);
  value.s[strcspn(value.s, "\n")] = '\0';
  if (*value.s && !words_hold(list, value.s)) text_join(&longer, " ", value.s);
  snprintf(list, size, "%.*s", (int)size - 1, longer.s);
}

static int switch_in(Text directory, const char *name) {
  double value = file_number(directory.s, name);
  return isnan(value) ? -1 : (int)value;
}

Configuration configuration_read(const char *root, const IdSet *cpus) {
  Text kernel = text("%s/proc/sys/kernel", root), cpu = text("%s/sys/devices/system/cpu", root),
       pages = text("%s%s", root, HUGE_PAGE_SETTINGS);
  Configuration found = {.numa_balancing = switch_in(kernel, "numa_balancing"),
                         .zone_reclaim_mode =
                             switch_in(text("%s/proc/sys/vm", root), "zone_reclaim_mode")};
  note_value(found.kernel, sizeof found.kernel, kernel, "osrelease");
  note_value(found.smt, sizeof found.smt, cpu, "smt/control");
  IdSet present = {0}; // the list of offline CPUs also has those that could be plugged in
  file_id_set(cpu.s, "present", &present);
  file_id_set(cpu.s, "offline", &found.offline_cpus);
  idset_intersect(&found.offline_cpus, &present);
  IDSET_EACH (id, cpus) {
    Text policy = text("%s/cpu%d/cpufreq", cpu.s, id);
    note_value(found.governor, sizeof found.governor, policy, "scaling_governor");
    note_value(found.scaling_driver, sizeof found.scaling_driver, policy, "scaling_driver");
  }
  if (file_peek(pages.s, "enabled", (char[8]){""}, 8))
    strcpy(found.huge_pages, huge_pages_always(pages.s)    ? "always" // NOLINT(*strcpy): they fit
                             : huge_pages_enabled(pages.s) ? "madvise"
                                                           : "never");
  return found;
}

double node_free_bytes(const char *root, int id) {
  char lines[4096];
  file_peek(text("%s/sys/devices/system/node/node%d", root, id).s, "meminfo", lines, sizeof lines);
  return KIB * keyed_number(lines, "MemFree");
}

static Text switch_text(int value) { return value < 0 ? (Text){""} : text("%d", value); }

void configuration_describe(const Configuration *configuration, Property *properties) {
  const Configuration *c = configuration;
  const Property all[CONFIGURATION_PROPERTIES] = {
      {"Linux kernel", text("%s", c->kernel)},
      {"SMT", text("%s", strcmp(c->smt, "notsupported") ? c->smt : "not supported")},
      {"offline CPUs", idset_count(&c->offline_cpus) ? idset_text(&c->offline_cpus, 40)
                                                     : text("%s", *c->kernel ? "none" : "")},
      {"frequency governor",
       *c->governor ? text("%s (%s)", c->governor, c->scaling_driver) : (Text){""}},
      {"transparent huge pages", text("%s", c->huge_pages)},
      {"kernel.numa_balancing", switch_text(c->numa_balancing)},
      {"vm.zone_reclaim_mode", switch_text(c->zone_reclaim_mode)}};
  memcpy(properties, all, sizeof all);
}
