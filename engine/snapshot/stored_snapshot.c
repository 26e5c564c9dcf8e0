// A snapshot to and from JSON. What is read is checked, and what a later version added is skipped.
#include "engine/snapshot/snapshot_fields.h"
#include "engine/snapshot/stored.h"

#include <math.h>
#include <string.h>

json_t *snapshot_write(Form form, const Machine *machine, const Snapshot *snapshot) {
  return fields_write_in(&(Document){form, machine, (Snapshot *)snapshot}, snapshot_fields,
                         snapshot);
}

static bool is_known_rule(const char *name) {
  for (RuleId rule = 0; rule < RULE_COUNT; rule++)
    if (!strcmp(name, rule_names[rule])) return true;
  return false;
}

// Takes them out of the object, and returns the gap that leaves: a job with a fault that we cannot
// show must not pass for healthy.
static unsigned skip_unknown_rules(json_t *object, Notes *skipped) {
  json_t *findings = json_object_get(object, "findings"), *known = json_array(), *finding;
  unsigned gaps = 0;
  size_t index;
  json_array_foreach (findings, index, finding) {
    const char *rule = NULL, *level = "";
    int fault = false;
    json_unpack(finding, "{s?s s?s s?s s?b}", "rule", &rule, "id", &rule, "level", &level, "fault",
                &fault);
    if (!rule || is_known_rule(rule)) {
      json_array_append(known, finding);
      continue;
    }
    notes_add(skipped,
              text("A finding is left out: this version does not know the rule '%.40s'.", rule));
    if (fault || !strcmp(level, "fault")) gaps = GAP_UNKNOWN_RULE;
  }
  if (skipped->count) json_object_set(object, "findings", known);
  json_decref(known);
  return gaps;
}

static bool indices_hold(const Machine *machine, const Snapshot *snapshot) {
  for (int i = 0; i < snapshot->thread_count; i++) {
    const ThreadView *thread = &snapshot->threads[i];
    if (thread->process < (i ? thread[-1].process : 0) ||
        thread->process >= snapshot->process_count || thread->data_node >= machine->node_count ||
        thread->cpu >= ID_LIMIT)
      return false;
  }
  for (int i = 0; i < snapshot->gpu_count; i++)
    if (snapshot->gpus[i].node >= machine->node_count) return false;
  for (int i = 0; i < snapshot->array_count * STRIP_CELLS; i++)
    if (snapshot->arrays[i / STRIP_CELLS].node[i % STRIP_CELLS] >= machine->node_count)
      return false;
  return true;
}

static bool finish_recorded(Snapshot *snapshot, Error *error) {
  if (isnan(snapshot->time)) return fail(error, "it is not a snapshot: it has no time");
  for (int i = 0; i < snapshot->process_count; i++)
    snapshot->processes[i].environment =
        text_keep(&snapshot->environments, snapshot->processes[i].environment);
  for (int i = 0; i < snapshot->findings.count; i++) { // the first release did not store `live`
    Finding *finding = &snapshot->findings.list[i];
    const char *fix = finding->fix ? finding->fix : "";
    finding->live |= !strncmp(fix, "taskset -acp ", 13) || !strncmp(fix, "taskset -cp ", 12);
  }
  return true;
}

// A result is of one team, and tells its phase by its figures. Those of the first release hold only
// what their knobs became, and its plans only the planned CPUs.
static bool finish_result(Snapshot *snapshot, const json_t *object, Error *error) {
  if (!json_object_get(object, "workload"))
    return fail(error, "it is not a result: it has no workload");
  if (!json_object_get(object, "asked")) snapshot->asked = snapshot->resolved;
  if (!settings_is(&snapshot->asked, KNOB_WORKLOAD,
                   settings_get(&snapshot->resolved, KNOB_WORKLOAD)))
    return fail(error, "it names two workloads");
  snapshot->latest = snapshot->rates;
  snapshot->phase = snapshot_passed(snapshot) ? PHASE_RUNNING : PHASE_FAILED;
  if (snapshot->source == SOURCE_MODELLED) snapshot->phase = PHASE_PLANNED;
  snapshot->processes->target = true;
  for (int i = 0; !json_object_get(object, "workers") && i < snapshot->thread_count; i++)
    snapshot->threads[i].cpu = snapshot->threads[i].planned_cpu;
  return true;
}

static bool read_whole(const Document *document, json_t *object, Error *error) {
  Snapshot *snapshot = document->snapshot;
  Notes skipped = {0};
  unsigned gaps = skip_unknown_rules(object, &skipped);
  if (!fields_read_in(document, snapshot_fields, object, snapshot, error)) return false;
  if (!(document->form == IN_RECORDING ? finish_recorded(snapshot, error)
                                       : finish_result(snapshot, object, error)))
    return false;
  if (!indices_hold(document->machine, snapshot))
    return fail(error, "it names a process or NUMA node that it does not have");
  snapshot_count_threads(snapshot);
  snapshot->gaps |= gaps;
  for (int i = 0; i < skipped.count; i++)
    notes_add(snapshot->phase == PHASE_WATCHING ? &snapshot->unseen : &snapshot->notes,
              skipped.lines[i]);
  if (settings_workload(&snapshot->asked) == &unknown_workload)
    notes_add(
        &snapshot->notes,
        text("This version does not know the workload '%.40s', so its own figures are left out.",
             settings_get(&snapshot->asked, KNOB_WORKLOAD)));
  return true;
}

Snapshot *snapshot_read(Form form, const Machine *machine, json_t *object, Error *error) {
  Snapshot *snapshot = snapshot_create(machine, form != IN_RECORDING, 0);
  snapshot->time = NAN;
  if (read_whole(&(Document){form, machine, snapshot}, object, error)) return snapshot;
  snapshot_free(snapshot);
  return NULL;
}
