// A plan is a machine and knob values, resolved. Making one is pure, and runs nothing.
#pragma once

#include "engine/base/notes.h"
#include "engine/plan/pinning.h"
#include "engine/plan/settings.h"

enum { UNPINNED = -1, CHUNK_AUTO = 0, CHUNK_BLOCK = -1, PANEL_LIMIT = 5000000, MOST_DEVICES = 16 };

typedef struct {
  int64_t elements;
  Store store;
} AxpyPlan;

// What a thread spends its time on.
typedef enum {
  ACTIVITY_COMPUTE,
  ACTIVITY_PACK_A,
  ACTIVITY_PACK_B,
  ACTIVITY_GATHER,  // an H-matrix product's partial sums
  ACTIVITY_VECTORS, // the solver's own arithmetic
  ACTIVITY_BARRIER,
  ACTIVITY_SEND, // to a GPU. While a thread drives one, its time is the device's
  ACTIVITY_FETCH,
  ACTIVITY_MPI, // with the wait for other ranks
  ACTIVITY_COUNT
} Activity;

// gemm's loops, from the outermost in.
typedef enum { LOOP_JC, LOOP_PC, LOOP_IC, LOOP_JR, LOOP_IR, LOOP_COUNT } GemmLoop;

typedef struct {
  int64_t m, n, k;
  int ways[LOOP_COUNT];
  int64_t mc, kc, nc;
  int64_t mr, nr; // the register tile
  bool pack_a, pack_b;
  int panels_in_llc, blocks_in_l2; // groups that keep theirs in one cache
  Text reason;                     // for the ways
} GemmPlan;

typedef struct {
  Body body;
  const char *path; // of BODY_FILE
  int64_t panels;   // roughly; 0 for a file
  double eps, tol;
  int64_t max_iterations;
  Sort sort;
} MatrixPlan;

typedef struct {
  GpuMode mode;
  int device_count, devices[MOST_DEVICES]; // none stands for all that are visible
  bool pinned;                             // the host's memory
  Batching batching;
  int64_t batch_count;
  int streams;
} GpuPlan;

typedef struct {
  Settings asked;
  Settings resolved; // with what each `auto` became
  WorkloadId workload;

  int threads;
  int cpus[THREAD_LIMIT]; // ids, or UNPINNED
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
  AxpyPlan axpy;
  GemmPlan gemm;
  MatrixPlan matrix;
  double data_bytes; // an estimate for an H-matrix, and NaN if that comes from a file
  double step_bytes; // that a step counts; NaN for an H-matrix, which is read once a product
  double flops_per_byte;
  double workspace_bytes; // what the threads need beside it

  Notes notes; // what the user might not expect
} Plan;

// Refuses, with the knob and the cause, whatever cannot work on this machine.
bool plan_make(const Machine *machine, const Settings *settings, Plan *plan, Error *error);
// The same, but the default pinning keeps off the cores that other work uses. `load` is each CPU's
// busy share, NaN where unknown; or NULL.
bool plan_make_beside(const Machine *machine, const double *load, const Settings *settings,
                      Plan *plan, Error *error);
// The same verdict alone.
bool plan_possible(const Machine *machine, const Settings *settings, Error *error);

// What `threads auto` means here. If that is less than all cores, `notes` (or NULL) gets the
// reason.
int plan_auto_threads(const Machine *machine, Notes *notes);
// Whether the thread count is `auto`'s: neither given, nor set by a CPU list or by gemm's ways.
bool plan_chose_threads(const Plan *plan);
// Whether only some of the usable cores are ours, with nobody to say which.
bool plan_heeds_load(const Machine *machine);
// The usable CPUs of the quiet cores, or of enough of the least busy for so many threads.
IdSet plan_quiet_cpus(const Machine *machine, const double *load, int threads);
// The CPUs that a thread may run on, and those of the whole team.
IdSet plan_thread_cpus(const Machine *machine, const Plan *plan, int thread);
IdSet plan_team_cpus(const Machine *machine, const Plan *plan);
// Each thread's place in topology order, in which the threads get their parts of the data. Then
// neighbours share the most caches, and few pages hold the parts of two NUMA nodes.
void plan_positions(const Machine *machine, const Plan *plan, int *positions);
// The node that gets a pinned thread's part of the data, unless the touch names nodes itself.
int plan_touched_node(const Machine *machine, const Plan *plan, int thread);
// The share of the data that each node is meant to hold. False if that is up to the kernel.
bool plan_page_share(const Machine *machine, const Plan *plan, double *share);
// Whether data of this size fits the machine, and the nodes that the plan binds it to.
bool plan_fits(const Machine *machine, const Plan *plan, double data_bytes, Error *error);
