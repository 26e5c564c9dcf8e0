// The counters' knob, their plan, their fields and their reasons.
#include "engine/workloads/sharing/sharing.h"

#include "engine/plan/sizes.h"
#include "engine/reasons/reasons.h"

#define KNOB_PAD knob_named("pad")

enum {
  COUNTER_BYTES = 8,
  LARGEST_PAD = 64 * KIB,
  FEW_INCREMENTS = 256,
  DEFAULT_INCREMENTS = 1 << 15
};
enum { MOST_INCREMENTS = 1 << 20 }; // so that a key is soon obeyed
static const char padding_advice[] = "Give each counter a cache line of its own";

// clang-format off
static const Knob own_knobs[] = {
  {"pad", .key = 'k', .help = "Pad each counter to so many bytes", .numeric = true,
    .must_agree = true, .free_form = "a multiple of 8 up to 65536", .choices = {
    {"0", "the counters lie side by side, 8 in a cache line"},
    {"64", "a cache line for each"},
    {"128", "a pair of cache lines, which some CPUs fetch together"}}},
  {0}};
// clang-format on

static bool plan_sharing(const Machine *machine, Plan *plan, Error *error) {
  int64_t pad, increments = DEFAULT_INCREMENTS;
  bool has_unit = parse_bytes(settings_get(&plan->asked, KNOB_PAD), &pad) && pad <= LARGEST_PAD;
  if (!has_unit && !plan_count(plan, KNOB_PAD, 0, LARGEST_PAD, &pad, error)) return false;
  if (pad % COUNTER_BYTES)
    return refuse(error, &plan->asked, KNOB_PAD, "it must be a multiple of a counter's %d bytes",
                  COUNTER_BYTES);
  if (!settings_is_default(&plan->asked, KNOB_SIZE) &&
      !plan_count(plan, KNOB_SIZE, 1, MOST_INCREMENTS, &increments, error))
    return false;
  plan_resolve_count(plan, KNOB_PAD, pad);
  plan_resolve_count(plan, KNOB_SIZE, increments);
  if (plan->threads == 1 && pad)
    plan_note_inert(plan, KNOB_PAD, text("Padding changes nothing: there is only one counter."));
  int64_t stride = MAX(pad, COUNTER_BYTES);
  plan->demand =
      (Demand){.size = plan->threads,
               .step = {.operations = (double)increments},
               .access = ACCESS_SHARES_LINES,
               .modelled = true,
               .line_sharers = (int)MIN(divide_up(machine->line_bytes, stride), plan->threads)};
  plan_add_array(plan, "counters", stride)->unit = 1;
  plan->demand.size = increments;
  return true;
}

#define KINSHIP(name, level, words)                                                                \
  FIELD_AS(name, CoreToCore, by_kinship[(level)-LEVEL_CORE], FIELD_REAL, .unit = "ns",             \
           .label = "core to core, " words)

static const Field core_to_core_fields[] = {
    KINSHIP("same_core_ns", LEVEL_CORE, "SMT siblings"),
    KINSHIP("same_l2_ns", LEVEL_L2, "one L2"),
    KINSHIP("same_l3_ns", LEVEL_LLC, "one L3"),
    KINSHIP("same_node_ns", LEVEL_DOMAIN, "one NUMA node"),
    KINSHIP("same_socket_ns", LEVEL_PACKAGE, "one socket"),
    KINSHIP("other_socket_ns", LEVEL_COUNT, "two sockets"),
    FIELD(CoreToCore, cpus, FIELD_LIST, COUNTED_LIST(CoreToCore, cpus, side, FIELD_INT), RECORDED),
    FIELD(CoreToCore, ns, FIELD_LIST, COUNTED_LIST(CoreToCore, ns, count, FIELD_INT16), RECORDED),
    {0}};

static const Field fields[] = {{"core_to_core", FIELD_RECORD, .detail = core_to_core_fields}, {0}};

const Facts sharing_facts = {.size = sizeof(CoreToCore), .fields = fields};

static bool false_sharing(const Evidence *evidence, Explanation *explanation) {
  int sharers = evidence->demand->line_sharers;
  if (evidence->demand->size < FEW_INCREMENTS) {
    explanation->why = text(
        "A step has so few increments that the barrier after it adds much to the time of each.");
    advise(evidence, explanation, KNOB_SIZE, "auto", "Make more increments between two barriers");
    return true;
  }
  if (sharers == 1) {
    explanation->why =
        text("%s a cache line of its own, which stays in its core's L1.",
             evidence->snapshot->thread_count > 1 ? "Each counter has" : "The only counter has");
    return true;
  }
  explanation->why = text("False sharing: up to %d counters lie in one cache line, and a core must "
                          "take the whole line from the others to write to it.",
                          sharers);
  advise(evidence, explanation, KNOB_PAD,
         text("%d", (int)MAX(evidence->machine->line_bytes, 128)).s, padding_advice);
  return explanation->fault = true;
}

static void suggest(const Machine *machine, const Plan *plan, KnobId knob, Ladder *ladder) {
  (void)machine, (void)plan;
  if (knob == KNOB_PAD) ladder_add(ladder, "32");
}

const Workload sharing_workload = {
    .name = "sharing",
    .summary = "a counter for each thread: false sharing",
    .metric = &(const Metric){"increment_ns", "ns", .lower_is_better = true, metric_nanoseconds},
    .knobs = own_knobs,
    .unused_knobs = KNOBS_OF_OUR_KERNELS " schedule chunk",
    .sizes = "increments in a step",
    .least_size = FEW_INCREMENTS,
    .plan = plan_sharing,
    .suggest = suggest,
    .executor = &sharing_executor,
    .facts = &sharing_facts,
    .reasons =
        &(const Reasons){.major = false_sharing, .cure = {"pad", "0", "128", padding_advice}},
};
