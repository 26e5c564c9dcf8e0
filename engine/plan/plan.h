// A plan is a machine and knob values, resolved. Making one is pure, and runs nothing.
#pragma once

#include "engine/base/notes.h"
#include "engine/machine/caches.h"
#include "engine/machine/cards.h"
#include "engine/plan/borders.h"
#include "engine/plan/demand.h"
#include "engine/plan/pinning.h"
#include "engine/plan/settings.h"

enum { UNPINNED = -1, CHUNK_AUTO = 0, CHUNK_BLOCK = -1, MOST_PIECES = 8, MOST_ARRAYS = 16 };

// What a chunk that is a count or CHUNK_AUTO comes to, where a thread's block has so many items.
static inline int64_t loop_chunk(int64_t chunk, int64_t block) {
  enum { CHUNKS_PER_THREAD = 16 };
  return chunk == CHUNK_AUTO ? divide_up(block, CHUNKS_PER_THREAD) : chunk;
}

// What a thread spends its time on. Every result has all of them, so they are listed here.
typedef enum {
  ACTIVITY_COMPUTE,
  ACTIVITY_PACK_A,
  ACTIVITY_PACK_B,
  ACTIVITY_GATHER,  // adding up the threads' partial results
  ACTIVITY_VECTORS, // a solver's own arithmetic
  ACTIVITY_BARRIER,
  ACTIVITY_SEND, // to a GPU. While a thread drives one, its time is the device's
  ACTIVITY_FETCH,
  ACTIVITY_MPI, // with the wait for other ranks
  ACTIVITY_COUNT
} Activity;

// An array as the loop that fills it sees it.
typedef struct {
  const char *name;
  int64_t count, item_bytes; // of elements, columns or bytes
  int64_t unit;              // the threads' blocks are cut at multiples of it
  int64_t chunk;             // items that are dealt out in turn, or 0 for a block each
  bool rewritten;            // each item is read and written in a step, and so counts twice
} ArrayShape;

typedef struct {
  GpuMode mode;
  int card_count, devices[MOST_DEVICES];
  DeviceFacts device; // of the first, as far as it is known before it is opened
  bool pinned;        // the host's memory
  bool uses_cublas;
} GpuPlan;

typedef struct {
  Settings asked;
  Settings resolved; // with what each `auto` became
  const Workload *workload;

  int threads;
  bool chose_threads;           // the count is auto's: neither given, nor set by another knob
  int cpus[THREAD_LIMIT];       // ids, or UNPINNED
  Border borders[THREAD_LIMIT]; // before each position; none between unpinned threads
  Schedule schedule;
  int64_t chunk; // a count, CHUNK_AUTO or CHUNK_BLOCK

  Touch touch;
  int touch_node;  // of TOUCH_NODE
  bool huge_pages; // may be used: plan_page_bytes tells whether an array does
  bool hold_pages; // against the kernel's NUMA balancing

  Type type;
  Impl impl;
  Isa isa;
  const char *blas; // NULL for the system's

  GpuPlan gpu;

  // The workload sets these.
  Demand demand;
  int array_count; // 0 if the data is one run of bytes, in pieces of uneven size
  ArrayShape arrays[MOST_ARRAYS];
  bool unchecked;                       // nothing tells whether its result is right
  _Alignas(max_align_t) char own[1024]; // see PLAN_OWN

  Notes notes;             // what the user might not expect
  const char *inert_knobs; // whose values do here what their defaults do: a list of names, or NULL
} Plan;

// The workload's own part of a plan, which begins as zeros and is copied with the rest.
#define PLAN_OWN(type, plan)                                                                       \
  ({                                                                                               \
    _Static_assert(sizeof(type) <= sizeof((plan)->own), "a plan has no room for " #type);          \
    (type *)(plan)->own; /* NOLINT(bugprone-macro-parentheses): it is a type */                    \
  })

// Refuses, with the knob and the cause, whatever cannot work on this machine.
bool plan_make(const Machine *machine, const Settings *settings, Plan *plan, Error *error);
// The same, but the default pinning keeps off the cores that other work uses. `load` is each CPU's
// busy share, NaN where unknown; or NULL.
bool plan_make_beside(const Machine *machine, const double *load, const Settings *settings,
                      Plan *plan, Error *error);
// The same verdict alone.
bool plan_possible(const Machine *machine, const Settings *settings, Error *error);

// Of the numbers in the arithmetic, and in the arrays unless those are packed.
Type settings_type(const Settings *settings);

// Tells the user, and whoever compares trials, that a knob's value changes nothing here.
static inline void plan_note_inert(Plan *plan, KnobId knob, Text note) {
  plan->inert_knobs = words_with(plan->inert_knobs, knobs[knob].name);
  notes_add(&plan->notes, note);
}

// What `threads auto` means here. If that is less than all cores, `notes` (or NULL) gets the
// reason.
int plan_auto_threads(const Machine *machine, Notes *notes);

// Whether only some of the usable cores are ours, with nobody to say which.
bool plan_heeds_load(const Machine *machine);
// The usable CPUs of the quiet cores, or of enough of the least busy for so many threads.
IdSet plan_quiet_cpus(const Machine *machine, const double *load, int threads);
// The CPUs that a thread may run on, and those of the whole team.
IdSet plan_thread_cpus(const Machine *machine, const Plan *plan, int thread);
IdSet plan_team_cpus(const Machine *machine, const Plan *plan);
// The joint size of the team's L1 (LEVEL_CORE), L2 or last-level caches. Unpinned threads are taken
// to be well spread.
double plan_cache_bytes(const Machine *machine, const Plan *plan, Level level);
// Which of those caches would serve so much data.
Sources plan_sources(const Machine *machine, const Plan *plan, double bytes);
// Each thread's place in topology order, in which the threads get their parts of the data. Then
// neighbours share the most caches, and few pages hold the parts of two NUMA nodes.
void plan_positions(const Machine *machine, const Plan *plan, int *positions);
// Sets `borders` from `cpus`.
void plan_find_borders(const Machine *machine, Plan *plan);
// The node that gets a pinned thread's part of the data, unless the touch names nodes itself.
int plan_touched_node(const Machine *machine, const Plan *plan, int thread);
// The share of the data that each node is meant to hold. False if that is up to the kernel.
bool plan_page_share(const Machine *machine, const Plan *plan, double *share);
// Whether data of this size fits the machine, and the nodes that the plan binds it to.
bool plan_fits(const Machine *machine, const Plan *plan, double data_bytes, Error *error);
