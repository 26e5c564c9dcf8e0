#include "engine/plan/knobs.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

// clang-format off
Knob knobs[MOST_KNOBS] = {
  // Its choices, and the forms of the size, come with the workloads.
  [KNOB_WORKLOAD] = {"workload", .key = 'w', .help = "Which computation to run",
    .must_agree = true},
  [KNOB_THREADS] = {"threads", .key = 't', .help = "How many threads", .numeric = true,
    .free_form = "a count", .topic = KNOBS_OF_THREADS, .choices = {
    {"auto", "all cores, within any CPU quota; at most 4 on a shared host"},
    {"all", "one for each usable core"}}},
  [KNOB_PIN] = {"pin", .key = 'p', .help = "Which CPU each thread is pinned to",
    .free_form = "a CPU list (0,2,4-6) or likwid expression (S0:0-3)",
    .topic = KNOBS_OF_THREADS, .choices = {
    {"numa", "round robin over the NUMA nodes; idle cores on a shared host"},
    {"cores", "one core after another; SMT siblings last"},
    {"sockets", "round robin over the sockets"},
    {"l3", "round robin over the last-level caches"},
    {"compact", "every hardware thread of a core, then the next core"},
    {"random", "a random order, which --seed determines"},
    {"stacked", "all threads on one CPU: a common mistake in job scripts"},
    {"none", "not pinned: Linux may move them among the usable CPUs"},
    {"spread", "as in OpenMP: at even distances over all the cores", .typed_only = true},
    {"close", "as in OpenMP: neighbouring threads on neighbouring cores", .typed_only = true}}},
  [KNOB_SCHEDULE] = {"schedule", .key = 's', .help = "How work is handed to threads",
    .reach = ACTS_ON_CPU, .topic = KNOBS_OF_THREADS, .choices = {
    {"static", "each thread works on the same part of the data every time"},
    {"dynamic", "a thread takes the next chunk whenever it is free"},
    {"guided", "like dynamic, but the chunks get smaller"},
    {"steal", "like static, but a thread that finishes helps the others"}}},
  [KNOB_TOUCH] = {"touch", "first touch", .key = 'f', .help = "Which NUMA node gets each page",
    .free_form = "node:N", .topic = KNOBS_OF_MEMORY, .choices = {
    {"parallel", "each thread fills the part that it will work on"},
    {"serial", "thread 0 fills all the data"},
    {"interleave", "the pages are spread round robin over all NUMA nodes"},
    {"remote", "each thread's part is put on a distant NUMA node"}}},
  [KNOB_GPU] = {"gpu", .key = 'g', .help = "Offloading to a GPU", .must_agree = true,
    .topic = KNOBS_OF_GPU, .choices = {
    {"off", "everything runs on the CPUs"},
    {"resident", "the data stays in the GPU's memory"},
    {"copy", "the data is copied to and from the GPU in every step"}}},
  [KNOB_SIZE] = {"size", .key = 'n', .help = "The size of the problem", .numeric = true,
    .must_agree = true, .choices = {
    {"auto", "too large for the caches, if there is enough memory"}}},
  [KNOB_TYPE] = {"type", .key = 'd', .help = "How the numbers are stored", .must_agree = true,
    .choices = {
    {"f64", "double precision, 8 bytes per number"},
    {"f32", "single precision, 4 bytes per number"},
    {"packed", "for an H-matrix: only the bits that --eps needs", .optional = true}}},
  [KNOB_IMPL] = {"impl", "code", .key = 'i', .help = "Which implementation is run",
    .must_agree = true, .topic = KNOBS_OF_CODE, .choices = {
    {"tuned", "numawhy's own vectorised code"},
    {"plain", "simple loops, optimised only by the compiler"},
    {"blas", "a BLAS library, called by each thread; cuBLAS on a GPU"}}},
  [KNOB_DEVICE] = {"device", .help = "Which GPU, by its CUDA device number", .reach = ACTS_ON_GPU,
    .numeric = true, .takes_list = true, .free_form = "a number, or a list (0,2-3)", .choices = {
    {"auto", "the GPU nearest to the first thread; MPI ranks share them out"},
    {"all", "the work is divided between all visible GPUs"}}},
  [KNOB_HOST_MEMORY] = {"host-memory", .help = "The kind of host memory for --gpu copy",
    .reach = ACTS_ON_GPU, .choices = {
    {"pinned", "page-locked memory, which the GPU reads directly"},
    {"pageable", "ordinary memory, which is copied through the driver's buffer"}}},
  [KNOB_CHUNK] = {"chunk", .help = "How much work a thread takes at a time", .reach = ACTS_ON_CPU,
    .numeric = true,
    .free_form = "a count of elements, rows, planes, gemm tiles or H-matrix leaves",
    .topic = KNOBS_OF_THREADS, .choices = {
    {"auto", "one block if static, else about 16 chunks per thread"},
    {"block", "one block per thread"}}},
  [KNOB_ISA] = {"isa", "instructions", .help = "The instruction set for --impl tuned",
    .reach = ACTS_ON_CPU, .topic = KNOBS_OF_CODE, .choices = {
    {"auto", "the best that this CPU has"},
    {"avx512", "64-byte vectors"},
    {"avx2", "32-byte vectors"},
    {"neon", "Arm's 16-byte vectors"},
    {"portable", "only instructions that every CPU has"}}},
  [KNOB_PAGES] = {"pages", "page size", .help = "The size of the pages",
    .topic = KNOBS_OF_MEMORY, .choices = {
    {"auto", "huge, unless that would put data on the wrong NUMA node"},
    {"huge", "fewer TLB misses, but less exact placement"},
    {"small", "the base size, usually 4 KiB"}}},
  [KNOB_AUTONUMA] = {"autonuma", "NUMA balancing", .help = "Linux's automatic NUMA balancing",
    .topic = KNOBS_OF_MEMORY, .choices = {
    {"auto", "off, if the system allows that"},
    {"off", "the pages stay where they were put"},
    {"on", "Linux may move the pages to another NUMA node"}}},
  [KNOB_SEED] = {"seed", .only_with = {KNOB_PIN, "random"},
    .help = "The random seed for --pin random", .numeric = true,
    .free_form = "a whole number", .topic = KNOBS_OF_THREADS, .choices = {
    {"1", "any other number gives another order"}}},
  [KNOB_BLAS] = {"blas", .only_with = {KNOB_IMPL, "blas"},
    .help = "The library for --impl blas", .free_form = "a shared library",
    .reach = ACTS_ON_CPU, .path = true, .topic = KNOBS_OF_CODE, .choices = {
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
