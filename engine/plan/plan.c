#include "engine/plan/program/knobs.h"
#include "engine/plan/stages.h"
#include "engine/plan/workload.h"

#include <math.h>

// Libraries keep a fixed table of buffers for their callers, and end the process when it is full.
enum { BLAS_CALLER_LIMIT = 512 };

Type settings_type(const Settings *settings) {
  return settings_is(settings, KNOB_TYPE, "f32") ? TYPE_F32 : TYPE_F64;
}

static bool plan_isa(const Machine *machine, Plan *plan, Error *error) {
  int choice = settings_choice(&plan->resolved, KNOB_ISA);
  plan->isa = choice ? (Isa)(choice - 1) : machine_best_isa(machine);
  if (!kernels_for(plan->isa, plan->type))
    return refuse(error, &plan->asked, KNOB_ISA, "this build is for another kind of CPU");
  if (!machine->can.isa[plan->isa])
    return refuse(error, &plan->asked, KNOB_ISA, "this CPU does not have it");
  // A topology does not say which vectors its CPUs have.
  if (!machine->modelled && knob_applies(KNOB_ISA, plan->workload))
    settings_put(&plan->resolved, KNOB_ISA, knobs[KNOB_ISA].choices[plan->isa + 1].name);
  if (choice && plan->impl != IMPL_TUNED)
    plan_note_inert(plan, KNOB_ISA,
                    text("--isa changes nothing: it has an effect only with --impl tuned."));
  return true;
}

// A general knob that the workload does not use counts as its default.
static bool drop_unused_knobs(Plan *plan, Error *error) {
  if (settings_on_gpu(&plan->asked) && !knob_applies(KNOB_GPU, plan->workload))
    return refuse(error, &plan->asked, KNOB_GPU, "the workload '%s' runs only on CPUs",
                  plan->workload->name);
  for (KnobId knob = 0; knob < GENERAL_KNOB_COUNT; knob++)
    if (!knob_applies(knob, plan->workload))
      settings_put(&plan->asked, knob, knobs[knob].choices->name);
  plan->resolved = plan->asked;
  return true;
}

static bool check_optional_choices(const Plan *plan, Error *error) {
  for (KnobId knob = 0; knob < GENERAL_KNOB_COUNT; knob++) {
    const char *value = settings_get(&plan->asked, knob);
    if (workload_has_value(plan->workload, knob, value)) continue;
    Text users = {""};
    for (int i = 0; i < workload_count; i++)
      if (workload_has_value(workloads[i], knob, value))
        text_join(&users, " and ", workloads[i]->name);
    return refuse(error, &plan->asked, knob, "this is only for %s", users.s);
  }
  return true;
}

static bool plan_code(const Machine *machine, Plan *plan, Error *error) {
  if (!drop_unused_knobs(plan, error) || !check_optional_choices(plan, error)) return false;
  const Settings *used = &plan->resolved;
  plan->type = settings_type(used);
  plan->impl = (Impl)settings_choice(used, KNOB_IMPL);
  plan->blas = settings_is_default(used, KNOB_BLAS) ? NULL : settings_get(used, KNOB_BLAS);
  if (plan->blas && plan->impl != IMPL_BLAS)
    notes_add(&plan->notes, text("The library given with --blas is used only by --impl blas."));
  return plan_gpu(machine, plan, error) && plan_isa(machine, plan, error);
}

static bool plan_schedule(Plan *plan, Error *error) {
  plan->schedule = (Schedule)settings_choice(&plan->asked, KNOB_SCHEDULE);
  if (plan->threads == 1 && plan->schedule != SCHEDULE_STATIC)
    plan_note_inert(plan, KNOB_SCHEDULE,
                    text("The schedule changes nothing: one thread does all the work."));
  if (settings_choice(&plan->asked, KNOB_CHUNK) < 0) {
    if (!plan_count(plan, KNOB_CHUNK, 1, (int64_t)1 << 40, &plan->chunk, error)) return false;
    plan_resolve_count(plan, KNOB_CHUNK, plan->chunk);
  } else if (plan->schedule == SCHEDULE_STATIC || settings_is(&plan->asked, KNOB_CHUNK, "block")) {
    plan->chunk = CHUNK_BLOCK;
    settings_put(&plan->resolved, KNOB_CHUNK, "block");
  }
  return true;
}

static bool plan_memory(const Machine *machine, Plan *plan, Error *error) {
  // Twice, since only the arrays of a size that fits can be counted in bytes.
  if (!plan_fits(machine, plan, plan->demand.footprint, error) ||
      !plan_fits_gpu(machine, plan, error))
    return false;
  plan_resolve_pages(machine, plan);
  plan_note_spill(machine, plan);
  return plan_fits(machine, plan, plan->demand.footprint, error);
}

// An automatic size is chosen as if there were ever less memory, until it fits.
static bool plan_workload(const Machine *machine, Plan *plan, Error *error) {
  const Workload *workload = plan->workload;
  const Plan unsized = *plan;
  if (!workload->plan(machine, plan, error)) return false;
  if (plan_memory(machine, plan, error)) return true;
  Machine smaller = *machine;
  smaller.limits.memory.bytes = 4 * plan->demand.footprint;
  while (settings_is_default(&plan->asked, KNOB_SIZE) && (smaller.limits.memory.bytes /= 2) > MIB) {
    *plan = unsized;
    if (!workload->plan(&smaller, plan, error)) return false;
    if (!plan_memory(machine, plan, error)) continue;
    notes_add(&plan->notes,
              text("The default size is only %s here, because no more fits into the memory.",
                   bytes_text(plan->demand.footprint).s));
    return true;
  }
  return refuse(error, &plan->asked, KNOB_SIZE, "%s", error->text);
}

// Roughly, on any of today's cores.
static double chunk_ns(const Plan *plan) {
  static const double core_gbs = 40, core_gflops = 50;
  Work step = plan->demand.step;
  return fmax(step.bytes / core_gbs, step.flops / core_gflops) * (double)plan->chunk /
         (double)plan->arrays->count;
}

// The thread that gets the first chunk gets the most.
static void count_chunks(Plan *plan) {
  int64_t count = plan->arrays->count, chunk = MIN(plan->chunk, count),
          round = chunk * plan->threads, most = count / round * chunk + MIN(count % round, chunk);
  double share = (double)most / (double)count;
  if (plan->schedule == SCHEDULE_STEAL || share <= plan->demand.busiest_thread.share) return;
  plan->demand.busiest_thread.share = share;
  plan->demand.busiest_thread.pieces = "chunks";
  plan->demand.huge_chunks = share * plan->threads > 1.4;
}

void plan_weigh_chunks(Plan *plan) {
  // What it costs to get a chunk: within a block of its own, beside another thread's chunk, and
  // from a shared counter.
  enum { OWN_NS = 25, NEIGHBOUR_NS = 100, COUNTER_NS = 150 };
  Demand *demand = &plan->demand;
  if (plan->chunk <= 0 || !plan->array_count || demand->access != ACCESS_STREAMS || plan->gpu.mode)
    return;
  count_chunks(plan);
  if (plan->schedule == SCHEDULE_GUIDED) return;
  bool mingled = plan->threads > 1 && plan->schedule != SCHEDULE_STEAL,
       counted = mingled && plan->schedule == SCHEDULE_DYNAMIC;
  demand->tiny_chunks = chunk_ns(plan) < (counted ? COUNTER_NS : mingled ? NEIGHBOUR_NS : OWN_NS);
  demand->chunks_share_lines = mingled && plan->chunk * plan->arrays->item_bytes % CACHE_LINE;
  if (demand->tiny_chunks && !counted) demand->lacking = "the cost of such small chunks";
}

static bool plan_stages(const Machine *machine, const double *load, Plan *plan, Error *error) {
  if (!plan_code(machine, plan, error) || !plan_threads(machine, load, plan, error)) return false;
  if (plan->impl == IMPL_BLAS && plan->threads > BLAS_CALLER_LIMIT)
    return refuse(error, &plan->asked, KNOB_IMPL, "the limit is %d threads", BLAS_CALLER_LIMIT);
  if (!plan_devices(machine, plan, error) || !plan_schedule(plan, error) ||
      !plan_pages(machine, plan, error) || !plan_workload(machine, plan, error))
    return false;
  plan_weigh_chunks(plan);
  return true;
}

bool plan_make_beside(const Machine *machine, const double *load, const Settings *settings,
                      Plan *plan, Error *error) {
  *plan =
      (Plan){.asked = *settings, .resolved = *settings, .workload = settings_workload(settings)};
  bool possible = plan_stages(machine, load, plan, error);
  plan->asked = *settings; // with the unused knobs again
  return possible;
}

bool plan_make(const Machine *machine, const Settings *settings, Plan *plan, Error *error) {
  return plan_make_beside(machine, NULL, settings, plan, error);
}

bool plan_possible(const Machine *machine, const Settings *settings, Error *error) {
  Plan plan;
  return settings_are_of_program(settings) ? program_knobs_possible(machine, settings, error)
                                           : plan_make(machine, settings, &plan, error);
}
