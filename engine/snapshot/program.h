// What sampling has shown of the inside of a program, from its start or since it was first sampled.
// All of it is estimated from samples. Shares are 0 to 1, and strings are interned or NULL.
#pragma once

#include "engine/machine/machine.h"
#include "engine/snapshot/array.h"

enum { MOST_HOTSPOTS = 24, MOST_PROGRAM_ARRAYS = 12, MOST_SAMPLED_THREADS = 4096 };

// With fewer samples than these, the shares of time and those of one function or array are unknown.
enum { SAMPLES_FOR_TIME = 150, SAMPLES_FOR_A_PART = 30 };

typedef enum { SAMPLER_NONE, SAMPLER_PERF, SAMPLER_PRELOAD } SamplerKind;
typedef enum { BOUND_UNKNOWN, BOUND_MEMORY, BOUND_LATENCY, BOUND_COMPUTE, BOUND_COUNT } BoundBy;
typedef enum { LANGUAGE_UNKNOWN, LANGUAGE_C, LANGUAGE_CXX, LANGUAGE_FORTRAN } Language;

// Each ends with NULL, and its first means "unknown".
extern const char *const sampler_names[], *const bound_names[], *const language_names[];

// A place in the program's code.
typedef struct {
  const char *function;
  const char *at; // "solver.f90:57"
  Language language;
} CodePlace;

// A thread; or several, of which each began after the one before had ended.
typedef struct {
  int pid, tid, cpu;
  int64_t samples;
  double work, spin, mpi, waiting, asleep; // of the wall time. They add up to 1
  double kernel, serial;                   // parts of `work`
} ThreadTime;

typedef struct {
  CodePlace place;    // of its hottest line
  const char *object; // the file of its code
  bool is_own;        // and not that of the language's libraries; not stored
  int64_t samples;
  double share; // of all samples in user mode, as perf counts it
  double work;  // of the wall time, added over the threads
  bool serial;
  int only_tid; // of the one thread that runs it, or 0

  // What decides its bound:
  double data_bytes;   // of the arrays that one of its loops uses, in all processes
  double streamed_gbs; // at which one thread sweeps them; NaN unless it does so in order
  double scattered;    // the share of its samples at a load from anywhere in a large array,
  double arithmetic;   // in code that needs little memory,
  double moving;       // and in loops that do little but move the data of large arrays
  double vectorised;   // of its loops' floating-point instructions
  BoundBy bound;
} Hotspot;

// All the blocks of memory that were allocated at one place.
typedef struct {
  ArrayView view;
  int16_t toucher[STRIP_CELLS]; // the thread that first touched each part
  CodePlace allocated, first_touched;
  bool first_owner; // that allocation was the first to have this memory, and may have freed it
  int processes;
  int first_touch_threads, user_threads; // 0 if none was seen
  bool shared;                           // its threads use all of it, and not a part each
  int64_t samples, touch_samples, located_samples;
  double share;       // of the samples of work
  double *page_share; // for each node
  double local;       // of its located samples
} ProgramArray;

enum { MOST_SHARING_THREADS = 64 }; // that are told apart

// The cache lines in which several threads write different bytes.
typedef struct {
  CodePlace place;
  const char *variable;
  int threads;
  int64_t samples;
  double share; // of the samples of work
} FalseSharing;

typedef struct {
  SamplerKind sampler;
  bool attached; // to a program that was running already
  bool decoded;  // its instructions, which tell the addresses that it uses
  double hertz;
  int64_t samples, work_samples;
  double wall_seconds, cpu_seconds, peak_bytes;
  double page_faults, repeated_faults; // the second on pages that a process has had before
  bool runs_commands; // one after another, as make does. Its threads are then no team
  int exit_status;    // as a shell gives it, or -1

  int thread_count, helper_count;
  ThreadTime *threads; // without the helpers, which hardly work
  IdSet mask; // the CPUs on which those may run; of ranks on several hosts, it means nothing
  int cpus, cores;
  double cache_bytes; // of the last level, that those cores have
  double idle_share;  // of the wall time, in which no thread works

  // These follow from the threads. See program_derive.
  int team, processes;
  double serial_share, balance, efficiency;

  CodePlace serial_place;   // with the most serial work
  bool serial_in_turns;     // several threads run that, one at a time
  double serial_middle;     // the mean time of the serial work, as a share of the run
  CodePlace uneven_place;   // where the threads' work differs the most
  CodePlace repeated_place; // whose allocations bring the most page faults again
  bool repeated_by_workers; // and not by the main thread
  FalseSharing false_sharing;

  int hotspot_count, array_count, node_count;
  Hotspot hotspots[MOST_HOTSPOTS]; // the hottest first
  ProgramArray arrays[MOST_PROGRAM_ARRAYS];
  Notes unseen;

  // From the reasons:
  BoundBy bound;
  Text verdict, cure; // the largest loss, and how to cure it
  double gain;        // by which that could speed the run up, as a factor
  Text scaling;       // what more cores can give, by the shares of time
  Text limit;         // what bounds the hot loops, and what follows from that
} ProgramView;

// With everything unknown.
ProgramView *program_create(const Machine *machine);
void program_free(ProgramView *program);
extern const Hotspot unknown_hotspot;
// The same thread, without its shares.
ThreadTime thread_time_unknown(const ThreadTime *thread);
ProgramArray program_array_unknown(int node_count);

// Whether it has been sampled for long enough.
bool program_can_be_judged(const ProgramView *program);
// Sets the CPUs, the cores and the caches from the mask.
void program_measure_mask(const Machine *machine, ProgramView *program);
// Sets the team and POP's metrics from the threads.
void program_derive(ProgramView *program);
// Whether the thread takes part in parallel work, unlike a main thread that only starts the others.
bool is_in_team(const ProgramView *program, const ThreadTime *thread);
// Of the accesses to its arrays; NaN unless most of those were located.
double program_local_share(const ProgramView *program);
// The team's mean, with what any other thread works.
ThreadTime program_mean_time(const ProgramView *program);

// Leaves its times and counts for only what has followed an earlier report on the same run.
void program_subtract(ProgramView *program, const ProgramView *earlier);
// A copy for a machine whose NUMA nodes may differ. Where its pages lie is then unknown.
ProgramView *program_for(const Machine *machine, const ProgramView *program);
// Adds ranks that were sampled apart. `*merged` may be NULL, and `part` too.
void program_merge(ProgramView **merged, const ProgramView *part);

// "20% faster", "3.1 times as fast"
Text gain_text(double gain);
// "solve (solver.f90:57)", or whichever of the two is known.
Text place_text(const CodePlace *place);
// "a (solver.f90:41, 2.00 GiB)"
Text array_text(const ProgramArray *array);
