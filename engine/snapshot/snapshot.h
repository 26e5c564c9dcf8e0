// What was seen, as plain data. Everything that is shown or printed is a function of a machine and
// a snapshot. A figure that could not be observed is NaN, and an index that is unknown is -1.
#pragma once

#include "engine/snapshot/finding.h"
#include "engine/snapshot/offload.h"
#include "engine/snapshot/overview.h"
#include "engine/snapshot/process.h"
#include "engine/snapshot/program.h"
#include "engine/snapshot/rates.h"

// Other work on a CPU is worth a word from this share of its time on.
#define NOTABLE_LOAD 0.2

typedef enum { SOURCE_MEASURED, SOURCE_MODELLED } Source;

typedef enum {
  PHASE_IDLE, // no experiment has been started
  PHASE_PREPARING,
  PHASE_RUNNING,
  PHASE_PAUSED,
  PHASE_REFUSED,  // it could not be set up
  PHASE_FAILED,   // its result was wrong
  PHASE_PLANNED,  // nothing runs: this is what the knobs would give
  PHASE_WATCHING, // other processes, rather than an experiment
} Phase;

typedef struct {
  double busy;
  double other;  // the part of that which is not the observed threads'
  double stolen; // the part of `other` that a hypervisor took
} CpuView;

typedef struct {
  char bus_id[16], name[64];
  int node;
  double bytes, used_bytes, busy, watts; // of the whole card, whoever uses it
  double mean_busy, seconds;             // over the time for which it has been watched
  int processes;                         // of anyone, that have a context on it
  bool mig;                              // it is split into instances
  char uuid[48];                         // empty unless NVML knows the card
} GpuView;

typedef enum { PART_COMPUTE, PART_COPY, PART_MPI, PART_OTHER, PART_COUNT } StepPart;

// One process of an MPI job.
typedef struct {
  char host[64], cpus[48];
  char gpu[48];     // its numbers for CUDA; empty on the CPUs
  BusId gpu_bus_id; // of the first: a launcher may give every rank a different GPU 0
  int threads;
  bool verified, outlier;
  double bytes, setup_seconds;
  Rates rates;
  double seconds[PART_COUNT]; // of a step
} RankView;

enum { MOST_CEILINGS = 10 };

typedef struct {
  char name[48];
  double rate; // in the workload's headline unit
} Ceiling;

typedef enum { ROOF_MEMORY, ROOF_L2, ROOF_GPU, ROOF_L1, ROOF_L3, ROOF_COUNT } RoofId;

// Of the whole machine, in f64.
typedef struct {
  double gbs, gflops;
} Roof;

// Modelled, from the machine's profile.
typedef struct {
  bool profiled;
  double gbs, gflops, step_seconds;
  char lacking[48]; // what the model has no figure for, if there is no rate
  int count;
  Ceiling ceilings[MOST_CEILINGS]; // the tightest first
  Roof roofs[ROOF_COUNT];
  double remote_cost; // how many times slower the busiest memory is for serving remote cores
} Prediction;

// What the memory delivers to the threads. No counter measures that: it is the rate, less what the
// caches should hold by their sizes. `traffic` tells each NUMA node's part of it.
typedef struct {
  double gbs;
  double node_ceiling; // of one NUMA node, by the profile
} Delivery;

typedef struct {
  Text why;
  Text advice;              // may be empty
  KnobId knob;              // the change that the advice names,
  const char *value;        // or NULL if it names none
  bool fault;               // `why` is about something that holds the rate down
  KnobId second_knob;       // a change to make with the first,
  const char *second_value; // or NULL
  double gain;              // the factor that the model expects of them, or 0
  bool caveat;  // it changes what the rate means, so it is told even beside a weightier reason
  bool routine; // it only says that nothing is amiss
} Explanation;

typedef struct {
  Source source;
  Phase phase;
  unsigned trial;       // the request that it answers
  double time;          // on the monotonic clock
  Text status;          // what is being prepared, or why it was refused or failed
  const char *messages; // what a compiler has said of the workload, or NULL. It is interned
  double progress;
  Settings asked, resolved;

  const char *inert_knobs; // as in its plan
  Demand demand;           // of the plan; it is not stored

  bool verified;
  bool unchecked;   // it has run, but has no check to pass
  bool interrupted; // a result with less than the time or the rounds that were asked for
  bool disturbed;   // by other work on its CPUs
  Rates rates;
  Rates latest; // of the last timing alone; NaN if there was none since the previous snapshot
  double setup_seconds, data_bytes;
  double time_split[ACTIVITY_COUNT]; // shares of all the threads' time
  double peak_gflops;                // of the same threads, multiplying in registers
  const struct Facts *facts_kind;    // the workload's, or NULL
  void *facts;
  OffloadFacts offload;

  int process_count, thread_count;
  ProcessView *processes; // an experiment has one: our own
  ThreadView *threads;    // one process's after another's
  CpuView *cpus;          // one for each of the machine's

  int gpu_count;
  GpuView gpus[MOST_GPUS];

  int array_count;
  ArrayView *arrays;
  double *page_share; // for each node, of the data
  double *traffic;    // [threads' node][pages' node], as shares of the work
  double local;
  Delivery delivery;

  // With several ranks the rates and the data are all of theirs, and the maps are rank 0's.
  int rank_count; // 0 if there is only one
  RankView *ranks;
  double imbalance; // the longest time of computing, over the mean, less one

  Overview *overview;   // while the explorer is idle; or NULL
  ProgramView *program; // the inside of its targets, if they are sampled; or NULL
  // That starts the user's program with these settings; or NULL. It is interned, and not stored:
  // arguments may hold secrets.
  const char *line;

  Prediction prediction;
  Findings findings;
  Explanation explanation;
  Notes notes;           // what the user might not expect
  Notes unseen;          // what could not be read
  unsigned gaps;         // the same as data, with those of all its targets
  TextPool environments; // of the processes that were appended or restored
  int holders;
} Snapshot;

extern const ThreadView unknown_thread;

extern const GpuView unknown_gpu;
extern const Prediction unknown_prediction;
extern const char *const activity_names[ACTIVITY_COUNT]; // in JSON

// With everything unknown.
Snapshot *snapshot_create(const Machine *machine, int process_count, int thread_count);
// For one more holder on the same thread. Each calls snapshot_free.
Snapshot *snapshot_hold(Snapshot *snapshot);
void snapshot_free(Snapshot *snapshot);
// Of a team that follows a plan, in one process that may use the machine's usable CPUs.
Snapshot *snapshot_of_team(const Machine *machine, const Plan *plan, int thread_count, Phase phase);

// Of settings that nothing could be run with.
Snapshot *snapshot_refused(const Machine *machine, const Settings *settings, const char *cause);

// Whether its rates may be shown: its result was right, or cannot be checked.
static inline bool snapshot_passed(const Snapshot *snapshot) {
  return snapshot->verified || snapshot->unchecked;
}
// With nothing known of it.
ArrayView *snapshot_add_array(Snapshot *snapshot, const char *name, double bytes);

// Sets each process's counts, from its threads.
void snapshot_count_threads(Snapshot *snapshot);
// Appends a process of another snapshot, with its threads. There must be room: see snapshot_blank.
void snapshot_append(const Machine *machine, Snapshot *snapshot, const Snapshot *from,
                     const ProcessView *process);
// A watching one with the loads of CPUs and GPUs, and no processes yet, but room for so many.
Snapshot *snapshot_blank(const Machine *machine, const Snapshot *loads, int processes, int threads);
// A watcher's look, without what was concluded from it.
Snapshot *snapshot_copy_look(const Machine *machine, const Snapshot *look);
// The CPUs that the observed processes may use; without any, ours.
IdSet snapshot_allocation(const Machine *machine, const Snapshot *snapshot);

// How many CPUs its targets keep busy, or NaN.
double snapshot_cpus_used(const Snapshot *snapshot);

// NOLINTBEGIN(bugprone-macro-parentheses): the first argument is being declared
#define EACH_PROCESS(process, snapshot)                                                            \
  for (const ProcessView *process = (snapshot)->processes;                                         \
       (process) < (snapshot)->processes + (snapshot)->process_count; (process)++)
#define EACH_THREAD(thread, snapshot, of)                                                          \
  for (const ThreadView *thread = (snapshot)->threads + (of)->first_thread;                        \
       (thread) < (snapshot)->threads + (of)->first_thread + (of)->thread_count; (thread)++)
// NOLINTEND(bugprone-macro-parentheses)

static inline const ProcessView *process_of(const Snapshot *snapshot, const ThreadView *thread) {
  return &snapshot->processes[thread->process];
}

// Sets a thread's locality from the bytes that it moved on each node, and adds them to the team's.
void snapshot_add_traffic(const Machine *machine, Snapshot *snapshot, int thread,
                          const double *bytes);
// Once every thread's is added: turns the sums into shares.
void snapshot_close_traffic(const Machine *machine, Snapshot *snapshot);

// NaN if it is not known, or if the rate shows that the peak was measured too low.
double share_of_peak(const Snapshot *snapshot);

double ranks_mean_seconds(const Snapshot *snapshot, StepPart part);

// NULL unless the trial runs on one.
const GpuView *gpu_in_use(const Snapshot *snapshot);
// Of a step on a GPU.
static inline double copy_share(const Snapshot *snapshot) {
  return snapshot->time_split[ACTIVITY_SEND] + snapshot->time_split[ACTIVITY_FETCH];
}

// Makes the changes that the advice names.
void explanation_apply(const Explanation *explanation, Settings *settings);
// "Let each thread fill its own part: touch parallel (7.6 times as fast, by the model)", or with
// flags.
Text explanation_advice(const Explanation *explanation, bool as_flags);
