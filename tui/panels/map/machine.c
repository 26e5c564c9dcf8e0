// The facts of the machine that decide what an experiment can show.
#include "tui/panels/panel.h"

#include <math.h>

enum { LABEL_WIDTH = 11 };

static int draw_fact(Area area, int y, const char *label, Style style, Text value) {
  if (!value.s[0]) return y;
  draw(area, 0, y, ROLE_DIM, "%s", label);
  return y + draw_wrapped(area_part(area, LABEL_WIDTH, y, area.width, area.height), style, value.s);
}

static Text caches(const Machine *machine) {
  const Cpu *cpu = machine->cpus;
  Text sizes = {""};
  if (cpu->l2_bytes) text_add(&sizes, "L2 %s", bytes_text((double)cpu->l2_bytes).s);
  IdSet all = machine_all_cpus(machine);
  int count = machine->group_count[LEVEL_LLC];
  double total = machine_cache_bytes(machine, &all, LEVEL_LLC);
  if (cpu->llc_bytes > cpu->l2_bytes)
    text_join(&sizes, " · ",
              total == (double)count * (double)cpu->llc_bytes
                  ? text("L3 %d × %s", count, bytes_text((double)cpu->llc_bytes).s).s
                  : text("L3 %s in all", bytes_text(total).s).s);
  return sizes;
}

static Text memory(const Machine *machine) {
  const FreeMemory *available = &machine->limits.memory;
  if (isinf(available->bytes)) return (Text){""};
  return text("%s%s%s", bytes_text(available->bytes).s,
              machine->modelled ? "" : " available at start",
              available->ulimit          ? " (ulimit)"
              : available->set_by_cgroup ? " (cgroup)"
                                         : "");
}

static Text vectors(const Machine *machine) {
  Text names = {""};
  for (Isa isa = 0; isa < ISA_COUNT; isa++)
    if (machine->can.isa[isa]) text_join(&names, ", ", knobs[KNOB_ISA].choices[isa + 1].name);
  return names;
}

static int draw_facts(const Scene *scene, Area area) {
  const Machine *machine = scene->machine;
  const Abilities *can = &machine->can;
  int y = draw_fact(area, 0, "usable", ROLE_TEXT,
                    text("CPUs %s", idset_text(&machine->usable, area.width - LABEL_WIDTH - 5).s));
  if (!isinf(machine->limits.cpu_quota))
    y = draw_fact(area, y, "quota", ROLE_LIMIT, text("%.3g CPUs", machine->limits.cpu_quota));
  if (machine->limits.shared)
    y = draw_fact(area, y, "shared", ROLE_LIMIT, text("other people are on this node"));
  if (!can->page_query || !can->memory_policy)
    y = draw_fact(
        area, y, "forbidden", ROLE_LIMIT,
        text("%s%s", can->page_query ? "" : "move_pages ", can->memory_policy ? "" : "mbind"));
  y = draw_fact(area, y, "processor", ROLE_TEXT, text("%s", machine->processor));
  y = draw_fact(area, y, "caches", ROLE_TEXT, caches(machine));
  y = draw_fact(area, y, "memory", ROLE_TEXT, memory(machine));
  if (machine->modelled && machine->profile)
    y = draw_fact(area, y, "figures", ROLE_TEXT, text("%s", machine->profile->source));
  if (machine->modelled) return y;
  y = draw_fact(area, y, "vectors", ROLE_TEXT, vectors(machine));
  return draw_fact(area, y, "Linux", ROLE_TEXT,
                   text("huge pages %s · NUMA balancing %s", can->huge_pages ? "on" : "off",
                        can->numa_balancing ? "on" : "off"));
}

static int height(const Scene *scene, int width, int room) {
  return draw_facts(scene, (Area){.width = width, .height = room});
}
static void draw_machine(const Scene *scene, Area area) { draw_facts(scene, area); }

const Panel machine_panel = {"Machine", height, draw_machine};
