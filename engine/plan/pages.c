// Where the pages are to lie, and whether they fit there.
#include "engine/plan/stages.h"

#include <math.h>
#include <stdlib.h>
#include <strings.h>

static const char forbidden[] =
    "the kernel forbids memory policies here (as Docker does by default)";

static bool plan_node(const Machine *machine, Plan *plan, Error *error) {
  const Settings *asked = &plan->asked;
  const char *written = settings_get(asked, KNOB_TOUCH);
  int64_t id;
  if (strncasecmp(written, "node:", 5) != 0 || !parse_count(written + 5, &id))
    return refuse_form(error, asked, KNOB_TOUCH);
  plan->touch = TOUCH_NODE;
  plan->touch_node = machine_node(machine, (int)MIN(id, ID_LIMIT));
  if (plan->touch_node >= 0 && machine->nodes[plan->touch_node].usable) {
    settings_put(&plan->resolved, KNOB_TOUCH, text("node:%d", (int)id).s);
    return true;
  }
  IdSet usable = {0};
  for (int node = 0; node < machine->node_count; node++)
    if (machine->nodes[node].usable) idset_add(&usable, machine->nodes[node].id);
  const char *cause = plan->touch_node < 0 ? "there is no such NUMA node"
                      : isnan(machine->nodes[plan->touch_node].bytes)
                          ? "that NUMA node has no memory"
                          : "this process may not use that NUMA node";
  return refuse(error, asked, KNOB_TOUCH, "%s (usable: %s)", cause, idset_text(&usable, 60).s);
}

static int ordinary_nodes(const Machine *machine) {
  int count = 0;
  for (int node = 0; node < machine->node_count; node++)
    count += machine_interleaves_on(machine, node);
  return count;
}

static bool plan_touch(const Machine *machine, Plan *plan, Error *error) {
  int choice = settings_choice(&plan->asked, KNOB_TOUCH);
  if (choice >= 0)
    plan->touch = (Touch)choice;
  else if (!plan_node(machine, plan, error))
    return false;
  bool by_policy = plan->touch != TOUCH_PARALLEL && plan->touch != TOUCH_SERIAL;
  if (by_policy && !machine->can.memory_policy)
    return refuse(error, &plan->asked, KNOB_TOUCH, "%s", forbidden);
  if (plan->touch != TOUCH_PARALLEL && machine_usable_nodes(machine) == 1)
    plan_note_inert(plan, KNOB_TOUCH,
                    text("First touch changes nothing here: there is one %sNUMA node.",
                         machine->node_count > 1 ? "usable " : ""));
  else if (by_policy && plan->touch != TOUCH_NODE && ordinary_nodes(machine) == 1)
    plan_note_inert(plan, KNOB_TOUCH,
                    text("--touch %s changes nothing here: it uses only ordinary memory, "
                         "and only one NUMA node has that. Try --touch node:N.",
                         settings_get(&plan->asked, KNOB_TOUCH)));
  else if (!by_policy && machine->can.inherited_policy)
    notes_add(&plan->notes,
              text("First touch follows the memory policy that numawhy was started under."));
  return true;
}

static bool plan_page_size(const Machine *machine, Plan *plan, Error *error) {
  if (settings_is(&plan->asked, KNOB_PAGES, "huge") && !machine->can.huge_pages)
    return refuse(error, &plan->asked, KNOB_PAGES, "transparent huge pages are switched off here");
  plan->huge_pages = machine->can.huge_pages && !settings_is(&plan->asked, KNOB_PAGES, "small");
  return true;
}

static bool plan_balancing(const Machine *machine, Plan *plan, Error *error) {
  bool wanted = settings_is(&plan->asked, KNOB_AUTONUMA, "on");
  bool unstoppable = machine->can.numa_balancing && !machine->can.memory_policy;
  if (unstoppable && settings_is(&plan->asked, KNOB_AUTONUMA, "off"))
    return refuse(error, &plan->asked, KNOB_AUTONUMA, "%s", forbidden);
  plan->hold_pages = !wanted && machine->can.memory_policy;
  settings_put(&plan->resolved, KNOB_AUTONUMA, wanted || unstoppable ? "on" : "off");
  if (wanted && !machine->can.numa_balancing && !machine->modelled)
    plan_note_inert(
        plan, KNOB_AUTONUMA,
        text("--autonuma on changes nothing here: NUMA balancing is switched off on this host."));
  if (!wanted && unstoppable && machine->node_count > 1)
    notes_add(
        &plan->notes,
        text("Linux may move the pages: the system call that prevents it is forbidden here."));
  return true;
}

bool plan_pages(const Machine *machine, Plan *plan, Error *error) {
  return plan_touch(machine, plan, error) && plan_page_size(machine, plan, error) &&
         plan_balancing(machine, plan, error);
}

int plan_touched_node(const Machine *machine, const Plan *plan, int thread) {
  int cpu = plan->cpus[plan->touch == TOUCH_SERIAL ? 0 : thread];
  return plan->touch == TOUCH_REMOTE ? machine_remote_node(machine, cpu)
                                     : machine_nearest_node(machine, cpu);
}

bool plan_page_share(const Machine *machine, const Plan *plan, double *share) {
  for (int node = 0; node < machine->node_count; node++) {
    bool spread = plan->touch == TOUCH_INTERLEAVE && machine_interleaves_on(machine, node);
    share[node] = spread || (plan->touch == TOUCH_NODE && node == plan->touch_node);
  }
  bool by_thread = plan->touch != TOUCH_INTERLEAVE && plan->touch != TOUCH_NODE;
  bool unforeseeable =
      plan->cpus[0] == UNPINNED || (machine->can.inherited_policy && plan->touch != TOUCH_REMOTE);
  if (by_thread && unforeseeable && machine_usable_nodes(machine) > 1) return false;
  for (int thread = 0; by_thread && thread < plan->threads; thread++)
    share[plan_touched_node(machine, plan, thread)]++;
  double sum = 0;
  for (int node = 0; node < machine->node_count; node++) sum += share[node];
  for (int node = 0; node < machine->node_count; node++) share[node] /= sum;
  return true;
}

static bool is_bound(const Plan *plan) {
  return plan->touch == TOUCH_NODE || plan->touch == TOUCH_REMOTE;
}

// The data that the fullest node leaves room for. Beyond that, first touch and interleaving spill
// over to other nodes, but a binding does not: it is killed.
static double placed_capacity(const Machine *machine, const Plan *plan, int *fullest,
                              double *its_share) {
  double *share = allocate(machine->node_count, sizeof *share), least = INFINITY;
  bool known = plan_page_share(machine, plan, share);
  for (int node = 0; node < machine->node_count; node++) {
    double room = machine->nodes[node].available_bytes / (known ? share[node] : 1);
    if (!machine->nodes[node].usable || !(room < least)) continue;
    least = room;
    *fullest = node;
    *its_share = known ? share[node] : 1;
  }
  free(share);
  return least;
}

static double usable_capacity(const Machine *machine) {
  if (machine_usable_nodes(machine) == machine->node_count) return INFINITY;
  double bytes = 0;
  for (int node = 0; node < machine->node_count; node++)
    if (machine->nodes[node].usable) bytes += machine->nodes[node].available_bytes;
  return isnan(bytes) ? INFINITY : bytes;
}

double plan_default_bytes(const Machine *machine) {
  return fmin(machine->limits.memory.bytes, usable_capacity(machine)) / 4;
}

void plan_note_spill(const Machine *machine, Plan *plan) {
  if (is_bound(plan) || plan->cpus[0] == UNPINNED || machine_usable_nodes(machine) == 1) return;
  int fullest = 0;
  double share = 1;
  if (plan->demand.footprint > placed_capacity(machine, plan, &fullest, &share))
    notes_add(&plan->notes,
              text("NUMA node %d has no room for its %s of the data, so some pages will be on "
                   "other NUMA nodes.",
                   machine->nodes[fullest].id, bytes_text(plan->demand.footprint * share).s));
}

bool plan_fits(const Machine *machine, const Plan *plan, double data_bytes, Error *error) {
  if (isnan(data_bytes)) return true;
  FreeMemory memory = machine->limits.memory;
  if (usable_capacity(machine) < memory.bytes)
    memory = (FreeMemory){.bytes = usable_capacity(machine)};
  if (!memory_fits(data_bytes + plan->demand.workspace, memory, error)) return false;
  if (!is_bound(plan)) return true;
  int fullest = 0;
  double share = 1, capacity = placed_capacity(machine, plan, &fullest, &share);
  const Node *node = &machine->nodes[fullest];
  return data_bytes <= memory_budget(capacity) ||
         fail(error,
              "touch %s puts %s on NUMA node %d, but the limit is %s, which is 80%% of the %s "
              "available there",
              settings_get(&plan->asked, KNOB_TOUCH), bytes_text(data_bytes * share).s, node->id,
              bytes_text(memory_budget(node->available_bytes)).s,
              bytes_text(node->available_bytes).s);
}
