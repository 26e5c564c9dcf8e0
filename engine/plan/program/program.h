// The user's command, what is known of it, and the room that it has here. From those and some
// settings follow the CPUs of its threads and the line that starts it.
#pragma once

#include "engine/launch/invocation.h"
#include "engine/plan/program/knobs.h"

// How many ranks, and how many threads in each.
typedef struct {
  int ranks, threads;
} Shape;

typedef struct {
  const Machine *machine;
  Invocation invocation;
  const char *environment; // see environment.h; with the command's own variables

  IdSet cpus;    // that it may use
  int cores;     // that it may keep busy, on each of its nodes,
  int most_busy; // and hardware threads
  bool confined; // each run is held on `cpus`, since the other usable ones are not ours
  bool may_pin;  // no one else has a claim on `cpus`
  Text limit;    // why it has less than the usable cores, or empty
  int nodes;     // that its ranks divide

  // As the command has them, or as was seen in a run:
  Shape given; // its threads are 0 while they are unknown
  bool ranks_known;
  Shape fixed;              // as in the terms
  const Launcher *launcher; // NULL unless the command begins with one
  const char *libraries;    // NULL while they are unknown
  bool workers_allocate;
  const char *input; // the file that it reads as its standard input, or NULL
} UserProgram;

typedef struct {
  const Machine *machine;
  const double *load; // as from load_sample
  int threads_named;  // by the user, who may ask for more than is modest on a shared node
  Shape fixed;        // by the user for every run; or zeros
  bool runs_once;     // so it is never confined
} Terms;

bool user_program_read(UserProgram *program, const Terms *terms, const char *environment,
                       char *const *words, Error *error);
void user_program_free(UserProgram *program);
// Leaves it only so many of its CPUs.
void user_program_narrow(UserProgram *program, const IdSet *cpus);

bool program_has_ranks(const UserProgram *program);
// Whether it has a pool of threads that a variable or a placeholder sizes.
bool program_has_threads(const UserProgram *program);
// Whether OMP_PLACES may be expected to pin its threads.
bool program_has_openmp(const UserProgram *program);
// With the given numbers where the settings have none.
Shape program_shape(const UserProgram *program, const Settings *settings);
// On one node: its ranks, and the threads of all those.
int shape_local_ranks(const UserProgram *program, Shape shape);
int shape_size(const UserProgram *program, Shape shape);

// Refuses what no line can give this command, and more threads than it has CPUs.
bool program_can_start(const UserProgram *program, const Settings *settings, Error *error);
// The CPU of each of this node's threads, rank by rank. There are none unless the settings pin.
void program_pin_order(const UserProgram *program, const Settings *settings, Shape shape,
                       CpuOrder *order);

// In launch.c. The caller frees both.
Launch program_launch(const UserProgram *program, const Settings *settings);
char *program_line(const UserProgram *program, const Settings *settings);
