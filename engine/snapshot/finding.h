// What the doctor's rules found. A fault has proof; a note is worth knowing, but may be intended.
#pragma once

#include "engine/base/idset.h"

// In the order in which they are asked, and reported.
typedef enum {
  RULE_CPU_QUOTA,
  RULE_MEMORY_LIMIT,
  RULE_SHARED_CPU,
  RULE_OVERSUBSCRIBED,
  RULE_ISOLATED_CPUS,
  RULE_SMT_SIBLINGS,
  RULE_MEMORY_BINDING,
  RULE_REMOTE_MEMORY,
  RULE_NARROW_MASK,
  RULE_HELPER_THREAD,
  RULE_OTHER_LOAD,
  RULE_DRIFTING,
  RULE_AUTONUMA,
  RULE_PACKED_DOMAIN,
  RULE_MIXED_CORES,
  RULE_SHARED_GPU,
  RULE_FAR_GPU,
  // These judge what has been sampled of a program, which is about its whole run.
  RULE_SERIAL_FIRST_TOUCH,
  RULE_PAGE_FAULTS,
  RULE_SERIAL_SECTION,
  RULE_IMBALANCE,
  RULE_FALSE_SHARING,
  RULE_IDLE_CORES,
  RULE_COUNT
} RuleId;

#define FIRST_PROGRAM_RULE RULE_SERIAL_FIRST_TOUCH

extern const char *const rule_names[RULE_COUNT + 1]; // ends with NULL

// What would cure a finding. A job's measures are joined into one line by `prescribe`.
typedef enum {
  MEASURE_FIT_THREADS = 1 << 0,     // pools get as many threads as the CPUs and the quota allow
  MEASURE_LEAVE_ROOM = 1 << 1,      // the same, without the CPUs that other work takes
  MEASURE_WIDEN = 1 << 2,           // each process gets the CPUs that its threads need
  MEASURE_UNBIND_RANKS = 1 << 3,    // the launcher binds nothing
  MEASURE_UNPIN = 1 << 4,           // the runtime pins nothing
  MEASURE_SPREAD = 1 << 5,          // OpenMP pins its threads, spread over the cores
  MEASURE_SKIP_HELPERS = 1 << 6,    // likwid-pin gives no CPU to threads that sleep
  MEASURE_CONFINE = 1 << 7,         // the job runs on the finding's `cpus`
  MEASURE_LOCAL_MEMORY = 1 << 8,    // numactl --localalloc
  MEASURE_INTERLEAVE = 1 << 9,      // numactl --interleave=all
  MEASURE_MOVE_PROCESSES = 1 << 10, // taskset on the running job, for each process
  MEASURE_MOVE_THREADS = 1 << 11,   // or for each thread
  MEASURE_USE_ALL = 1 << 12,        // the ranks divide the whole allocation
  MEASURE_SPREAD_GPUS = 1 << 13,    // each rank sees only one of the job's GPUs
} Measure;

// One for each job, rule and cause. Where several processes have it, the evidence is the first
// one's.
typedef struct {
  RuleId rule;
  bool fault;
  int job;
  int pid_count, *pids; // which it owns
  Text evidence, cause;
  Text remedy; // in words
  unsigned measures;
  IdSet cpus;
  double gain; // the most that curing it could speed the run up, as a factor, or 0; not stored

  const char *fix;      // a line for the shell that has been checked, or NULL. It is interned
  bool live;            // it names pids, and so means nothing once they have ended
  bool lacks_arguments; // the program's own must follow it
} Finding;

typedef struct {
  int count;
  Finding *list;
} Findings;

// The first from this rule, or NULL.
const Finding *findings_get(const Findings *findings, RuleId rule);
// The one that is the same in job, rule, level and cause, or NULL.
Finding *findings_match(const Findings *findings, const Finding *finding);
// Adds a copy of the finding, or else its pids to the one that it matches, and returns that. The
// list may move.
Finding *findings_add(Findings *findings, const Finding *finding);
int findings_faults(const Findings *findings);
// Leaves the list empty.
void findings_free(Findings *findings);

// Copies `from` over a finding, or over zeros.
void finding_set(Finding *finding, const Finding *from);
bool finding_has_pid(const Finding *finding, int pid);
void finding_add_pid(Finding *finding, int pid);
// The fix as people see it, with a placeholder for any arguments. Empty if there is none.
const char *finding_line(const Finding *finding);
