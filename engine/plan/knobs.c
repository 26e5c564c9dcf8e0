#include "engine/plan/knobs.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

// clang-format off
Knob knobs[MOST_KNOBS] = {
  // Its choices, and the forms of the size, come with the workloads.
  [KNOB_WORKLOAD] = {"workload", .key = 'w', .help = "The experiment", .must_agree = true},
  [KNOB_THREADS] = {"threads", .key = 't', .help = "How many threads", .numeric = true,
    .free_form = "a count", .choices = {
    {"auto", "all, within any CPU quota; at most 4 on a shared node"},
    {"all", "one for each usable core"}}},
  [KNOB_PIN] = {"pin", .key = 'p', .help = "Which CPU each thread is held on",
    .free_form = "a CPU list (0,2,4-6) or likwid expression (S0:0-3)", .choices = {
    {"numa", "round robin over the NUMA nodes; quiet cores on a shared node"},
    {"cores", "one core after another; SMT siblings last"},
    {"sockets", "round robin over the sockets"},
    {"l3", "round robin over the last-level caches"},
    {"compact", "every hardware thread of a core, then the next core"},
    {"random", "a shuffle, fixed by the seed"},
    {"stacked", "all on one CPU: the classic launcher mistake"},
    {"none", "wherever the kernel likes, among the usable CPUs"}}},
  [KNOB_SCHEDULE] = {"schedule", .key = 's', .help = "How work is handed to threads",
    .reach = ACTS_ON_CPU, .choices = {
    {"static", "each thread has the same part in every step"},
    {"dynamic", "chunks from a shared counter, to whoever is free"},
    {"guided", "the same, with chunks that shrink"},
    {"steal", "static, but a thread that is done helps the others"}}},
  [KNOB_TOUCH] = {"touch", "first touch", .key = 'f', .help = "Where the pages are put",
    .free_form = "node:N", .choices = {
    {"parallel", "each thread fills the part that it will work on"},
    {"serial", "thread 0 fills everything"},
    {"interleave", "pages go to all nodes in turn"},
    {"remote", "each node's threads have their parts on one far node"}}},
  [KNOB_GPU] = {"gpu", .key = 'g', .help = "Offloading to a GPU", .must_agree = true,
    .choices = {
    {"off", "everything runs on the CPUs"},
    {"resident", "the data stays on the device"},
    {"copy", "the data crosses the link in every step"}}},
  [KNOB_SIZE] = {"size", .key = 'n', .help = "The size of the problem", .numeric = true,
    .must_agree = true, .choices = {
    {"auto", "large enough to leave the caches, if memory allows"}}},
  [KNOB_TYPE] = {"type", .key = 'd', .help = "How numbers are stored", .must_agree = true,
    .choices = {
    {"f64", "8 bytes each"},
    {"f32", "4 bytes each"}}},
  [KNOB_IMPL] = {"impl", .key = 'i', .help = "Whose code does the arithmetic", .must_agree = true,
    .choices = {
    {"tuned", "our vector kernels"},
    {"plain", "the textbook loops, left to the compiler"},
    {"blas", "a BLAS library, called by each of our threads; or cuBLAS"}}},
  [KNOB_DEVICE] = {"device", .help = "Which GPU, as CUDA counts them", .reach = ACTS_ON_GPU,
    .numeric = true, .free_form = "a number, or a list (0,2-3)", .choices = {
    {"auto", "the first that is visible; MPI ranks take the nearest in turn"},
    {"all", "the work is divided between all that are visible"}}},
  [KNOB_HOST_MEMORY] = {"host-memory", .help = "What gpu copy copies from and to",
    .reach = ACTS_ON_GPU, .choices = {
    {"pinned", "locked pages, which the GPU reads itself"},
    {"pageable", "ordinary pages, which go through the driver's buffer"}}},
  [KNOB_CHUNK] = {"chunk", .help = "The grain of the schedule", .reach = ACTS_ON_CPU,
    .numeric = true,
    .free_form = "a count of elements, tiles or leaves", .choices = {
    {"auto", "one block if static, else about 16 chunks a thread"},
    {"block", "one block a thread"}}},
  [KNOB_ISA] = {"isa", .help = "The instruction set of the tuned kernels",
    .reach = ACTS_ON_CPU, .choices = {
    {"auto", "the best that this CPU has"},
    {"avx512", "64-byte vectors"},
    {"avx2", "32-byte vectors"},
    {"neon", "Arm's 16-byte vectors"},
    {"portable", "what every CPU has"}}},
  [KNOB_PAGES] = {"pages", .help = "The size of the pages", .choices = {
    {"auto", "huge, unless that would put data on the wrong NUMA node"},
    {"huge", "fewer TLB misses, and coarser placement"},
    {"small", "the base size, usually 4 KiB"}}},
  [KNOB_AUTONUMA] = {"autonuma", .help = "The kernel's automatic NUMA balancing", .choices = {
    {"auto", "off where that is allowed"},
    {"off", "our pages stay where they were put"},
    {"on", "the kernel may move them"}}},
  [KNOB_SEED] = {"seed", .help = "Fixes the shuffle of pin random", .numeric = true,
    .free_form = "a whole number", .choices = {
    {"1", "any other number gives another shuffle"}}},
  [KNOB_BLAS] = {"blas", .help = "The library for impl blas", .free_form = "a shared library",
    .reach = ACTS_ON_CPU, .path = true, .choices = {
    {"auto", "OpenBLAS, BLIS, MKL or libblas: the first that loads"}}},
};
// clang-format on

int knob_count = GENERAL_KNOB_COUNT;
static KnobId order[MOST_KNOBS + 1] = {
    KNOB_WORKLOAD, KNOB_THREADS, KNOB_PIN,      KNOB_SCHEDULE, KNOB_TOUCH,       KNOB_GPU,
    KNOB_SIZE,     KNOB_TYPE,    KNOB_IMPL,     KNOB_DEVICE,   KNOB_HOST_MEMORY, KNOB_CHUNK,
    KNOB_ISA,      KNOB_PAGES,   KNOB_AUTONUMA, KNOB_SEED,     KNOB_BLAS,        NO_KNOB};

static KnobId *place_of(KnobId knob) {
  KnobId *place = order;
  while (*place != knob) place++;
  return place;
}

KnobId knob_after(KnobId knob) { return place_of(knob)[1]; }

// It is shown after the common knobs, or after those of the GPU, and before the rare ones.
void knob_add(const Knob *knob) {
  if (knob_named(knob->name) != NO_KNOB) return;
  if (knob_count == MOST_KNOBS) abort();
  KnobId *place = place_of(knob->reach == ACTS_ON_GPU ? KNOB_CHUNK : KNOB_DEVICE);
  memmove(place + 1, place, (size_t)(order + knob_count + 1 - place) * sizeof *place);
  *place = knob_count;
  knobs[knob_count++] = *knob;
}

KnobId knob_named(const char *name) {
  for (KnobId knob = 0; knob < knob_count; knob++)
    if (!strcasecmp(knobs[knob].name, name)) return knob;
  return NO_KNOB;
}

Text knob_name_suggestion(const char *name) {
  const char *names[MOST_KNOBS];
  for (KnobId knob = 0; knob < knob_count; knob++) names[knob] = knobs[knob].name;
  return text_suggestion(name, names, knob_count);
}

int choice_of(const Knob *knob, const char *value) {
  for (int i = 0; knob->choices[i].name; i++)
    if (!strcasecmp(knob->choices[i].name, value)) return i;
  return -1;
}

int knob_choice(KnobId knob, const char *value) { return choice_of(&knobs[knob], value); }

const char *knob_label(KnobId knob) {
  return knobs[knob].label ? knobs[knob].label : knobs[knob].name;
}

Text knob_values_text(const Knob *knob) {
  Text values = {""};
  for (const Choice *choice = knob->choices; choice->name; choice++)
    text_join(&values, !choice[1].name && !knob->free_form ? " or " : ", ", choice->name);
  if (knob->free_form) text_join(&values, ", or ", knob->free_form);
  return values;
}

Text knob_suggestion(const Knob *knob, const char *value) {
  const char *names[MOST_CHOICES];
  int count = 0;
  for (const Choice *choice = knob->choices; choice->name; choice++)
    if (choice->name[0] > '9') names[count++] = choice->name; // numbers are not misspelt
  return text_suggestion(value, names, count);
}
