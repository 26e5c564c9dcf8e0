#include "engine/plan/knobs.h"

#include <string.h>
#include <strings.h>

enum {
  FOR_AXPY = 1 << WORKLOAD_AXPY,
  FOR_GEMM = 1 << WORKLOAD_GEMM,
  FOR_SOLVER = 1 << WORKLOAD_BICGSTAB,
  FOR_HMATRIX = 1 << WORKLOAD_GEMV | FOR_SOLVER,
};

// clang-format off
const Knob knobs[KNOB_COUNT] = {
  [KNOB_WORKLOAD] = {"workload", .key = 'w', .help = "The experiment", .choices = {
    {"axpy", "y = a x + y: as fast as memory can feed it"},
    {"gemm", "C += A B: as fast as the cores can multiply"},
    {"gemv", "an H-matrix times a vector: thousands of small GEMVs"},
    {"bicgstab", "a whole boundary-element solve with that H-matrix"}}},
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
  [KNOB_GPU] = {"gpu", .key = 'g', .help = "Offloading to a GPU", .choices = {
    {"off", "everything runs on the CPUs"},
    {"resident", "the data stays on the device"},
    {"copy", "the data crosses the link in every step"}}},
  [KNOB_SIZE] = {"size", .key = 'n', .help = "The size of the problem", .numeric = true,
    .free_form = "axpy: 2^27, 1e8, 512MiB; gemm: N, MxNxK; else panels", .choices = {
    {"auto", "large enough to leave the caches, if memory allows"}}},
  [KNOB_TYPE] = {"type", .key = 'd', .help = "How numbers are stored", .choices = {
    {"f64", "8 bytes each"},
    {"f32", "4 bytes each; an H-matrix product still sums in f64"}}},
  [KNOB_IMPL] = {"impl", .key = 'i', .help = "Whose code does the arithmetic", .choices = {
    {"tuned", "our vector kernels"},
    {"plain", "the textbook loops, left to the compiler"},
    {"blas", "a BLAS library, called by each of our threads; or cuBLAS"}}},
  [KNOB_STORE] = {"store", .help = "Where axpy's result goes", .workloads = FOR_AXPY, .choices = {
    {"inplace", "back into y"},
    {"separate", "into a third array, which the cache reads first"},
    {"streaming", "into a third array, past the cache"}}},
  [KNOB_WAYS] = {"ways", .key = 'y', .help = "Threads on gemm's five loops",
    .workloads = FOR_GEMM, .reach = ACTS_ON_CPU, .free_form = "JCxPCxICxJRxIR", .choices = {
    {"auto", "from the shape, and the caches that the threads share"}}},
  [KNOB_BLOCKS] = {"blocks", .key = 'k', .help = "gemm's cache blocks", .workloads = FOR_GEMM,
    .reach = ACTS_ON_CPU, .free_form = "MCxKCxNC", .choices = {
    {"auto", "from the sizes of the caches"}}},
  [KNOB_MESH] = {"mesh", .key = 'm', .help = "The conductor", .workloads = FOR_HMATRIX,
    .free_form = "a .pbf, .stl, .obj or .ply file", .path = true, .choices = {
    {"two-spheres", "radius 0.25, centres 1 apart, at +1 V and -1 V"},
    {"sphere", "radius 1"},
    {"plate", "the unit square, finer towards its edges"},
    {"cube", "the unit cube, finer towards its edges"}}},
  [KNOB_EPS] = {"eps", .help = "The accuracy of the compression", .workloads = FOR_HMATRIX,
    .numeric = true, .free_form = "a number from 1e-12 to 0.1", .choices = {
    {"1e-6", "about six digits"},
    {"1e-4", "smaller and rougher"},
    {"1e-8", "larger and finer"}}},
  [KNOB_TOL] = {"tol", .help = "The relative residual to reach", .workloads = FOR_SOLVER,
    .numeric = true, .free_form = "a number from 1e-15 to 0.1", .choices = {
    {"1e-6", "about six digits"},
    {"1e-4", "fewer iterations"},
    {"1e-10", "more iterations"}}},
  [KNOB_MAX_ITERATIONS] = {"max-iterations", .help = "When the solver gives up",
    .workloads = FOR_SOLVER, .numeric = true, .free_form = "a count", .choices = {
    {"500", "far more than the built-in bodies need"}}},
  [KNOB_SORT] = {"sort", .help = "The order of the H-matrix's leaves", .workloads = FOR_HMATRIX,
    .choices = {
    {"auto", "by position, which keeps to few rows of y; groups for a GPU's batches"},
    {"none", "as the partition made them"},
    {"rows", "by their number of rows"},
    {"groups", "in bands of row count, and by column count within a band"}}},
  [KNOB_DEVICE] = {"device", .help = "Which GPU, as CUDA counts them", .reach = ACTS_ON_GPU,
    .numeric = true, .free_form = "a number, or a list (0,2-3)", .choices = {
    {"auto", "the first that is visible; MPI ranks take the nearest in turn"},
    {"all", "the work is divided between all that are visible"}}},
  [KNOB_HOST_MEMORY] = {"host-memory", .help = "What gpu copy copies from and to",
    .reach = ACTS_ON_GPU, .choices = {
    {"pinned", "locked pages, which the GPU reads itself"},
    {"pageable", "ordinary pages, which go through the driver's buffer"}}},
  [KNOB_BATCH] = {"batch", .help = "How the leaves are handed to a GPU", .workloads = FOR_HMATRIX,
    .reach = ACTS_ON_GPU, .choices = {
    {"fused", "one flat list of equal tiles"},
    {"single", "one cuBLAS call for each"},
    {"padded", "in batches of one size, filled up with zeros"},
    {"variable", "in batches whose grid fits their largest"},
    {"grouped", "the same, with a batch for each range of sizes"}}},
  [KNOB_BATCH_COUNT] = {"batch-count", .help = "The most GEMVs in a batch",
    .workloads = FOR_HMATRIX, .reach = ACTS_ON_GPU, .numeric = true, .free_form = "a count",
    .choices = {
    {"5000", "few launches, and much waste"},
    {"500", "more launches, and less waste"}}},
  [KNOB_STREAMS] = {"streams", .help = "GPU queues for batch single and grouped",
    .workloads = FOR_HMATRIX, .reach = ACTS_ON_GPU, .numeric = true,
    .free_form = "a count up to 32", .choices = {
    {"auto", "5 for single, and 3 for grouped"},
    {"1", "one after another"}}},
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

int knob_named(const char *name) {
  for (int knob = 0; knob < KNOB_COUNT; knob++)
    if (!strcasecmp(knobs[knob].name, name)) return knob;
  return -1;
}

int knob_choice(KnobId knob, const char *value) {
  for (int i = 0; knobs[knob].choices[i].name; i++)
    if (!strcasecmp(knobs[knob].choices[i].name, value)) return i;
  return -1;
}

int knob_choice_count(KnobId knob) {
  int count = 0;
  while (knobs[knob].choices[count].name) count++;
  return count;
}

const char *knob_label(KnobId knob) {
  return knobs[knob].label ? knobs[knob].label : knobs[knob].name;
}

bool knob_applies(KnobId knob, WorkloadId workload) {
  return !knobs[knob].workloads || knobs[knob].workloads >> workload & 1;
}

Text knob_values_text(KnobId knob) {
  Text values = {""};
  int count = knob_choice_count(knob);
  for (int i = 0; i < count; i++)
    text_join(&values, i + 1 == count && !knobs[knob].free_form ? " or " : ", ",
              knobs[knob].choices[i].name);
  if (knobs[knob].free_form) text_join(&values, ", or ", knobs[knob].free_form);
  return values;
}

Text knob_suggestion(KnobId knob, const char *value) {
  const char *names[MOST_CHOICES];
  int count = 0;
  for (const Choice *choice = knobs[knob].choices; choice->name; choice++)
    if (choice->name[0] > '9') names[count++] = choice->name; // numbers are not misspelt
  return text_suggestion(value, names, count);
}
