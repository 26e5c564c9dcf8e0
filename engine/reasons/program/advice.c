// WHY and TRY for a program that the explorer runs. Where a knob can cure it, TRY names that.
#include "engine/reasons/program/program.h"

#include "engine/plan/program/knobs.h"

#include <string.h>

// A fault of placement, or else what costs the most.
static const Finding *leading_finding(const Findings *findings) {
  const Finding *leading = NULL;
  for (const Finding *finding = findings->list; finding < findings->list + findings->count;
       finding++) {
    if (finding->fault && finding->rule < RULE_MEMORY_BINDING) return finding;
    if (!leading || finding->fault > leading->fault ||
        (finding->fault == leading->fault && finding->gain > leading->gain))
      leading = finding;
  }
  return leading;
}

static bool has_free_threads(const Case *job) {
  EACH_BUSY_TARGET (process, job)
    if (!is_held_to_domains(job, process)) return true;
  return false;
}

static bool suggest(const Case *job, Explanation *explanation, KnobId knob, const char *value,
                    const char *advice) {
  if (settings_is(&job->snapshot->asked, knob, value)) return false;
  explanation->knob = knob;
  explanation->value = text_intern(value);
  explanation->advice = text("%s", advice);
  return true;
}

static bool suggest_a_knob(const Case *job, const Finding *finding, Explanation *explanation) {
  const Machine *machine = job->machine;
  const ProgramView *program = job->snapshot->program;
  switch (finding->rule) {
  case RULE_SHARED_CPU:
  case RULE_ISOLATED_CPUS:
  case RULE_SMT_SIBLINGS:
  case RULE_DRIFTING:
  case RULE_PACKED_DOMAIN:
    return suggest(job, explanation, KNOB_PIN, "numa", "Give each thread a core of its own");
  case RULE_OVERSUBSCRIBED:
  case RULE_CPU_QUOTA:
    return program && program->processes == 1 &&
           suggest(job, explanation, KNOB_THREADS, text("%d", plan_auto_threads(machine, NULL)).s,
                   "Start it again with no more threads than cores");
  case RULE_REMOTE_MEMORY:
  case RULE_SERIAL_FIRST_TOUCH:
    if (machine_usable_nodes(machine) == 1) return false;
    if (has_free_threads(job))
      return suggest(job, explanation, KNOB_PIN, "numa",
                     "First pin the threads, so that their pages can be moved to them");
    return suggest(job, explanation, KNOB_TOUCH, "parallel",
                   "Move the pages to the threads that use them");
  case RULE_PAGE_FAULTS:
    return suggest(job, explanation, KNOB_MALLOC, "keep",
                   "Start it again, and let malloc keep freed memory");
  default: return false;
  }
}

static Text usual_advice(const Case *job) {
  const ProgramView *program = job->snapshot->program;
  if (program && program->exit_status >= 0)
    return text("Press 4 to 7 for the whole run and its output, or r to start it again.");
  if (program && *program->cure.s && !job->snapshot->findings.count) return program->cure;
  return text("Press p%s, and see what another placement does.",
              machine_usable_nodes(job->machine) > 1 ? " or f" : "");
}

Explanation advise_on_program(const Machine *machine, const Snapshot *snapshot) {
  const Case job = {machine, snapshot};
  const ProgramView *program = snapshot->program;
  bool ended = program && program->exit_status >= 0;
  const Finding *finding =
      ended || snapshot->progress >= 1 ? leading_finding(&snapshot->findings) : NULL;
  Explanation explanation = {.why = job_summary(snapshot), .advice = usual_advice(&job)};
  if (ended) explanation.why = text("The program ended too soon to be analysed.");
  if (program && program_can_be_judged(program) && !snapshot->findings.count)
    explanation.why = program->verdict;
  if (!finding) return explanation;
  explanation.why = finding->evidence;
  explanation.fault = finding->fault;
  // The rules do not know that the masks are ours.
  bool by_our_pins = finding->rule < FIRST_PROGRAM_RULE &&
                     finding->measures & ~(unsigned)(MEASURE_INTERLEAVE | MEASURE_LOCAL_MEMORY) &&
                     !settings_is_default(&snapshot->asked, KNOB_PIN);
  if (!by_our_pins &&
      strlen(finding->evidence.s) + strlen(finding->cause.s) + 1 < sizeof explanation.why.s)
    text_add(&explanation.why, " %s", finding->cause.s);
  if (!suggest_a_knob(&job, finding, &explanation))
    explanation.advice = text("%s.", finding->remedy.s);
  return explanation;
}
