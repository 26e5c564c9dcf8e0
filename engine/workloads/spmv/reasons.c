// Why a sparse product is as fast as it is.
#include "engine/workloads/spmv/spmv.h"

#include <math.h>

static const double few_entries = 8;

// The plan's, where there is no measurement.
static double largest_work_share(const Evidence *evidence) {
  double largest = NAN;
  for (int i = 0; i < evidence->snapshot->thread_count; i++)
    largest = fmax(largest, evidence->snapshot->threads[i].work_share);
  return evidence->snapshot->source == SOURCE_MEASURED ? largest
                                                       : evidence->demand->busiest_thread.share;
}

// A guided schedule's large first chunks cost little while all threads queue for memory: the thread
// that has one catches up when the others are done.
static bool busiest_can_catch_up(const Evidence *evidence) {
  const Prediction *model = &evidence->snapshot->prediction;
  return model->count && model->gbs * evidence->demand->busiest_thread.share <
                             NEAR_CEILING * evidence->machine->profile->core_gbs;
}

static bool uneven_work(const Evidence *evidence, Explanation *explanation) {
  int threads = evidence->snapshot->thread_count;
  double largest = largest_work_share(evidence);
  // A thread may also have more because it is faster, which is no fault of the rows.
  if (!evidence->demand->uneven ||
      evidence->demand->busiest_thread.share * threads < NOTABLE_EXCESS || isnan(largest))
    return false;
  bool guided = settings_is(evidence->knobs, KNOB_SCHEDULE, "guided") &&
                !settings_is(evidence->knobs, KNOB_CHUNK, "block");
  if (guided && busiest_can_catch_up(evidence)) return false;
  explanation->why =
      text("The rows are uneven%s: one thread has %.1f times its fair share of the "
           "work, and the others wait for it.",
           guided ? ", and a guided schedule begins with large chunks" : "", largest * threads);
  advise(evidence, explanation, KNOB_SCHEDULE, "dynamic", "%s",
         guided ? "Hand out small chunks from the start" : "Hand out rows to whichever is free");
  advise(evidence, explanation, KNOB_CHUNK, "auto", "Hand out fewer rows at a time");
  return explanation->fault = true;
}

static bool evened_out(const Evidence *evidence, Explanation *explanation) {
  const Snapshot *snapshot = evidence->snapshot;
  if (!evidence->demand->uneven || settings_is(evidence->knobs, KNOB_CHUNK, "block")) return false;
  int fullest = fullest_node(evidence);
  if (settings_is(evidence->knobs, KNOB_SCHEDULE, "steal") && evidence->domains > 1 &&
      !evidence->in_cache &&
      snapshot->page_share[fullest] * evidence->domains > NOTABLE_EXCESS * NOTABLE_EXCESS) {
    explanation->why =
        text("Stealing evens out the work, but not the pages: NUMA node %d holds %s of them.",
             evidence->machine->nodes[fullest].id, percent_text(snapshot->page_share[fullest]).s);
    advise(evidence, explanation, KNOB_SCHEDULE, "dynamic", "Spread the pages too");
    return true;
  }
  explanation->why =
      text("The rows are uneven, but %s chunks of them keep every thread busy.",
           settings_is(evidence->knobs, KNOB_SCHEDULE, "guided") ? "ever smaller" : "small");
  if (snapshot->local < 0.85)
    text_add(&explanation->why, " The price is that %s of the work is on remote pages.",
             percent_text(1 - snapshot->local).s);
  return true;
}

static const char *suspects(const Evidence *evidence, double share) {
  const Sparsity *sparsity = evidence->snapshot->facts;
  if (share > 1) return NULL;
  if ((double)sparsity->entries < few_entries * (double)sparsity->rows)
    return "Perhaps the rows are so short that the loop over them costs more than their entries.";
  return "Perhaps the loads of x are the limit: each has an address of its own, and scattered "
         "ones miss the caches.";
}

static void refine(Plan *plan, const Snapshot *seen) {
  const Sparsity *sparsity = facts_of(seen, &spmv_facts);
  if (spmv_sparsity(plan)->rows || !sparsity || !sparsity->rows) return;
  *spmv_sparsity(plan) = *sparsity;
  spmv_demand(plan);
}

static double share_of_block(const Plan *plan, int position) {
  const Sparsity *sparsity = spmv_sparsity(plan);
  if (!sparsity->rows) return 1.0 / plan->threads;
  return sparsity_share(sparsity, range_part(sparsity->rows, ROW_UNIT, position, plan->threads));
}

const Reasons spmv_reasons = {.major = uneven_work,
                              .minor = evened_out,
                              .suspects = suspects,
                              .refine = refine,
                              .share_of_block = share_of_block};
