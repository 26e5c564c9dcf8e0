// The plan of the chain of loads, its fields and its reasons.
#include "engine/workloads/latency/latency.h"

#include "engine/plan/sizes.h"
#include "engine/reasons/reasons.h"
#include "engine/snapshot/facts.h"

#include <math.h>

static bool plan_latency(const Machine *machine, Plan *plan, Error *error) {
  int64_t lines;
  if (!plan_elements(machine, plan, CACHE_LINE, &lines, error)) return false;
  if (lines < 2 * (int64_t)plan->threads)
    return refuse(error, &plan->asked, KNOB_SIZE, "each thread needs at least 2 cache lines");
  plan->demand = (Demand){.size = lines,
                          .step = {.operations = CHAIN_LOADS},
                          .access = ACCESS_DEPENDENT,
                          .modelled = true};
  plan_add_array(plan, "chain", CACHE_LINE)->unit = 1;
  return true;
}

typedef struct {
  double chain_bytes, page_bytes, pages;
  const char *held_in;
} LatencyFacts;

static const Field chain_fields[] = {
    FIELD_AS("bytes", LatencyFacts, chain_bytes, FIELD_WHOLE, .label = "a thread's chain",
             .unit = "bytes"),
    FIELD(LatencyFacts, held_in, FIELD_STRING, .label = "by its size, it lies in"),
    FIELD(LatencyFacts, page_bytes, FIELD_WHOLE, .label = "a page", .unit = "bytes"),
    FIELD(LatencyFacts, pages, FIELD_WHOLE, .label = "pages in a chain"),
    {0}};

static const Field fields[] = {{"chain", FIELD_RECORD, .detail = chain_fields}, {0}};

static const char *holder(const Machine *machine, const Plan *plan) {
  Sources sources = plan_sources(machine, plan, plan->demand.footprint);
  return plan_cache_bytes(machine, plan, LEVEL_LLC) > 0 ? text_intern(sources_text(&sources).s)
                                                        : NULL;
}

static void tell_chain(const Machine *machine, const Plan *plan, Snapshot *snapshot) {
  if (!plan->demand.modelled) return; // it was refused
  double bytes = floor(plan->demand.footprint / plan->threads),
         page = (double)plan_page_bytes(machine, plan, (int64_t)plan->demand.footprint);
  *(LatencyFacts *)snapshot->facts =
      (LatencyFacts){bytes, page, ceil(bytes / page), holder(machine, plan)};
}

static void add_page_walks(const Evidence *evidence, Explanation *explanation) {
  const Snapshot *snapshot = evidence->snapshot;
  const LatencyFacts *facts = snapshot->facts;
  bool huge = settings_is(evidence->knobs, KNOB_PAGES, "huge");
  if (huge && !evidence->in_cache && snapshot->array_count && snapshot->arrays->huge_share < 0.5)
    text_add(&explanation->why,
             " Linux granted huge pages for only %s of the chain, so the TLB misses more often.",
             percent_text(snapshot->arrays->huge_share).s);
  if (facts->pages <= TLB_PAGES) return;
  text_add(
      &explanation->why,
      " A thread's %s pages are more than a TLB holds, so loads also wait for the page tables.",
      count_text((int64_t)facts->pages).s);
  if (!huge) advise(evidence, explanation, KNOB_PAGES, "huge", "Use fewer, larger pages");
}

static bool waits_for_cache(const Evidence *evidence, Explanation *explanation) {
  const LatencyFacts *facts = evidence->snapshot->facts;
  if (!evidence->in_cache) return false;
  const char *doubt = doubt_about_cache(evidence);
  explanation->why = doubt ? text("It is not known whether each load waits for cache or memory. A "
                                  "thread's %s would fit in %s, but %s.",
                                  bytes_text(facts->chain_bytes).s, facts->held_in, doubt)
                           : text("Each load waits for the one before. A thread's %s lie in %s, so "
                                  "memory plays no part.",
                                  bytes_text(facts->chain_bytes).s, facts->held_in);
  add_page_walks(evidence, explanation);
  advise(evidence, explanation, KNOB_SIZE, "auto", "Use more data than the caches hold");
  return true;
}

static bool waits_for_memory(const Evidence *evidence, Explanation *explanation) {
  const LatencyFacts *facts = evidence->snapshot->facts;
  explanation->why = text("Each load waits for the one before, and for %s.",
                          facts->held_in ? facts->held_in : "its data");
  add_page_walks(evidence, explanation);
  return true;
}

const Workload latency_workload = {
    .name = "latency",
    .summary = "a chain of loads that wait for each other",
    .metric = &(const Metric){"latency_ns", "ns", .lower_is_better = true, metric_nanoseconds},
    .unused_knobs = KNOBS_OF_OUR_KERNELS " schedule chunk",
    .sizes = "cache lines, or 512MiB",
    .plan = plan_latency,
    .executor = &latency_executor,
    .facts = &(const Facts){.size = sizeof(LatencyFacts), .fields = fields, .plan = tell_chain},
    .reasons = &(const Reasons){.major = waits_for_cache, .minor = waits_for_memory},
};
