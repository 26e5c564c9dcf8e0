#include "engine/plan/arrays.h"

#include "engine/plan/stages.h"

#include <math.h>
#include <string.h>

// The most of an array that `pages auto` lets huge pages put on the wrong node.
static const double most_misplaced = 0.03;
// It takes larger ones than the usual only for an array that fills this many.
enum { FEWEST_GIANT_PAGES = 8 };

int plan_arrays(const Plan *plan, ArrayShape *arrays) {
  memcpy(arrays, plan->arrays, (size_t)plan->array_count * sizeof *arrays);
  if (plan->array_count) return plan->array_count;
  if (isnan(plan->demand.footprint)) return 0;
  *arrays =
      (ArrayShape){.count = (int64_t)plan->demand.footprint, .item_bytes = 1, .unit = CACHE_LINE};
  return 1;
}

// Along an array: the places where one NUMA node's part ends and another's begins.
static double node_borders(const Machine *machine, const Plan *plan, int64_t array_bytes) {
  IdSet cpus = plan_team_cpus(machine, plan);
  int domains = machine_groups_in(machine, &cpus, LEVEL_DOMAIN);
  if (domains == 1 || machine_usable_nodes(machine) == 1) return 0;
  if (plan->cpus[0] == UNPINNED) return plan->threads - 1;
  if (plan->schedule != SCHEDULE_STATIC || plan->chunk == CHUNK_BLOCK) return domains - 1;
  double items = plan->array_count ? (double)plan->arrays->count
                                   : (double)array_bytes / type_bytes(plan->type);
  return domains * items / (double)plan->chunk / plan->threads;
}

int64_t plan_page_bytes(const Machine *machine, const Plan *plan, int64_t array_bytes) {
  int64_t huge = machine->huge_page_bytes;
  if (!plan->huge_pages) return machine->page_bytes;
  if (settings_is(&plan->asked, KNOB_PAGES, "huge")) return huge;
  if (huge > USUAL_HUGE_PAGE && array_bytes < FEWEST_GIANT_PAGES * huge) return machine->page_bytes;
  if (plan->demand.compute_bound) return huge; // it works from the caches
  double misplaced = node_borders(machine, plan, array_bytes) * (double)huge / 2;
  return misplaced <= most_misplaced * (double)array_bytes ? huge : machine->page_bytes;
}

void plan_resolve_pages(const Machine *machine, Plan *plan) {
  ArrayShape arrays[MOST_ARRAYS];
  bool huge = plan->huge_pages;
  for (int i = plan_arrays(plan, arrays); i--;) {
    int64_t bytes = arrays[i].count * arrays[i].item_bytes,
            page = plan_page_bytes(machine, plan, bytes);
    huge = page > machine->page_bytes;
    if (page > USUAL_HUGE_PAGE) // the rest of its last page is too much to overlook
      plan->demand.workspace += (double)(round_up(array_lead(i) + bytes, page) - bytes);
  }
  settings_put(&plan->resolved, KNOB_PAGES, huge ? "huge" : "small");
}
