#include "engine/plan/program/knobs.h"

#include <ctype.h>
#include <gnu/libc-version.h>
#include <stdlib.h>
#include <string.h>

#define GIVEN                                                                                      \
  { AS_GIVEN, "as in your command" }

// clang-format off
static const Knob own_knobs[] = {
  {"ranks", .help = "How many ranks the launcher starts", .numeric = true,
    .free_form = "a count", .topic = KNOBS_OF_THREADS, .choices = {GIVEN}},
  {"threads", .key = 't', .help = "How many threads in each rank", .numeric = true,
    .free_form = "a count", .topic = KNOBS_OF_THREADS, .choices = {GIVEN}},
  {"pin", .key = 'p', .help = "Which CPUs the threads are pinned to",
    .free_form = "a CPU list (0,2,4-6)", .topic = KNOBS_OF_THREADS, .choices = {GIVEN,
    {"numa", "spread evenly over the cores, and so over the NUMA nodes"},
    {"cores", "one core after another"},
    {"compact", "every hardware thread of a core, then the next core"},
    {"stacked", "all threads on one CPU: a common mistake in job scripts"},
    {"none", "not pinned: Linux may move them among the usable CPUs"},
    {"spread", "OpenMP's name for numa", .same_as = "numa", .typed_only = true},
    {"close", "OpenMP's name for cores", .same_as = "cores", .typed_only = true}}},
  {"touch", "first touch", .key = 'f', .help = "Which NUMA node gets each page",
    .topic = KNOBS_OF_MEMORY, .choices = {GIVEN,
    {"parallel", "pages are moved to the threads that use them (explorer only)"},
    {"interleave", "the pages are spread round robin over all NUMA nodes"}}},
  {"wait", .help = "How OpenMP's threads wait for each other",
    .topic = KNOBS_OF_THREADS, .choices = {GIVEN,
    {"active", "they spin (busy-wait), so they can continue at once"},
    {"passive", "they sleep, and leave their CPUs to others"}}},
  {"pages", .help = "The size of the pages",
    .topic = KNOBS_OF_MEMORY, .choices = {GIVEN,
    {"huge", "malloc asks for huge pages: fewer TLB misses and page faults"}}},
  {"malloc", .help = "What malloc does with memory that is freed",
    .topic = KNOBS_OF_MEMORY, .choices = {GIVEN,
    {"keep", "it is kept for the next allocation: fewer page faults"}}},
  {0}};
// clang-format on

#define PROGRAM(suffix, key, unit, meaning)                                                        \
  {                                                                                                \
    .name = "program" suffix, .summary = (meaning), .metric = &(const Metric){key, unit},          \
    .knobs = own_knobs, .only_own_knobs = true                                                     \
  }

const Workload program_workloads[PROGRAM_METRIC_COUNT] = {
    [BY_SPEEDUP] = PROGRAM("", "speedup", "speed-up", "over the command as given"),
    [BY_MATCHES] =
        PROGRAM("-by-matches", "matches_per_second", "matches/s", "lines that match --progress"),
    [BY_REGIONS] =
        PROGRAM("-by-regions", "regions_per_second", "regions/s", "OpenMP parallel regions"),
    [BY_EFFICIENCY] =
        PROGRAM("-by-efficiency", "efficiency_percent", "percent", "parallel efficiency")};

void program_knobs_register(void) {
  for (const Knob *knob = own_knobs; knob->name; knob++) knob_add(knob);
}

Settings program_settings(ProgramMetric metric) {
  Settings settings = settings_default();
  settings_turn_to(&settings, program_workloads[metric].name);
  return settings;
}

bool settings_are_of_program(const Settings *settings) {
  return settings_workload(settings)->knobs == own_knobs;
}

int settings_count(const Settings *settings, KnobId knob) {
  int64_t count;
  return parse_count(settings_get(settings, knob), &count) ? (int)MIN(count, INT32_MAX) : 0;
}

Text program_label(const Settings *settings) {
  Text label = {""};
  for (const Knob *own = own_knobs; own->name; own++)
    if (!settings_is_default(settings, knob_named(own->name)))
      text_join(&label, ", ",
                text("%s %.40s", own->name, settings_get(settings, knob_named(own->name))).s);
  return *label.s ? label : text("as given");
}

static bool count_is_possible(const Settings *settings, KnobId knob, Error *error) {
  enum { MOST_RANKS = 1 << 20 };
  int count = settings_count(settings, knob),
      most = knob == KNOB_THREADS ? THREAD_LIMIT : MOST_RANKS;
  if (settings_is_default(settings, knob) || (count >= 1 && count <= most)) return true;
  return refuse(error, settings, knob, "expected a count from 1 to %d", most);
}

static bool pin_is_possible(const Machine *machine, const Settings *settings, Error *error) {
  const char *written = settings_get(settings, KNOB_PIN);
  CpuOrder order;
  if (settings_choice(settings, KNOB_PIN) >= 0) return true;
  if (!isdigit((unsigned char)*written)) return refuse_form(error, settings, KNOB_PIN);
  return pin_parse(machine, written, &order, error) ||
         refuse(error, settings, KNOB_PIN, "%s", error->text);
}

bool program_knobs_possible(const Machine *machine, const Settings *settings, Error *error) {
  if (!count_is_possible(settings, KNOB_RANKS, error) ||
      !count_is_possible(settings, KNOB_THREADS, error) ||
      !pin_is_possible(machine, settings, error))
    return false;
  if (!settings_is_default(settings, KNOB_TOUCH) && !machine->can.memory_policy)
    return refuse(error, settings, KNOB_TOUCH, "the NUMA system calls are forbidden here");
  if (settings_is_default(settings, KNOB_PAGES)) return true;
  if (!machine->can.huge_pages)
    return refuse(error, settings, KNOB_PAGES, "this kernel provides no transparent huge pages");
  if (!machine->modelled && strverscmp(gnu_get_libc_version(), "2.35") < 0)
    return refuse(error, settings, KNOB_PAGES, "malloc asks for huge pages only since glibc 2.35");
  return true;
}

bool needs_other_start(const Settings *from, const Settings *to) {
  EACH_FLAG_KNOB (knob)
    if (knob != KNOB_PIN && knob != KNOB_TOUCH && !settings_is(from, knob, settings_get(to, knob)))
      return true;
  return false;
}

bool needs_restart(const Settings *started, const Settings *wanted) {
  return needs_other_start(started, wanted) || started->rebuilds != wanted->rebuilds ||
         (settings_is_default(wanted, KNOB_PIN) && !settings_is_default(started, KNOB_PIN)) ||
         (settings_is_default(wanted, KNOB_TOUCH) &&
          settings_is(started, KNOB_TOUCH, "interleave"));
}
