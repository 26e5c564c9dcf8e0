// The one table of what starts jobs: MPI's launchers and the batch schedulers. Slurm and Flux are
// both. A member that does not apply is NULL.
#pragma once

#include "engine/base/text.h"

#define VISIBLE_GPUS "CUDA_VISIBLE_DEVICES"

typedef struct {
  const char *name;
  const char *commands; // with spaces between: the processes that users start,
  const char *daemons;  // and those that are the parents of a job's processes

  // As a launcher. These are the names of variables.
  const char *sign; // which only its tasks have
  const char *rank, *ranks, *local_rank, *local_ranks;
  const char *step_nodes, *step_node_count;
  const char *port;        // on which the command listens whose task it is
  const char *terminal;    // which is set in an interactive step
  const char *binding;     // which is set if the user chose one
  const char *task_cpus;   // that the user asked for
  const char *whole_cores; // which is set if its tasks may use only one hardware thread of a core
  // Its command line, in which {ranks}, {local} ranks, {cores} and {cpus} stand for numbers.
  const char *command, *start;
  const char *becomes;        // the program beside it that the command turns into
  const char *bind_cores;     // options that give each rank {cores} cores of its own,
  const char *bind_nodes;     // the same on several nodes, if that takes others;
  const char *bind_cpus;      // or {cpus} hardware threads;
  const char *unbind;         // or all that the job has
  const char *unbind_crowded; // the same for more ranks than cores, if that takes others
  const char *overruling;     // variables that win over those options
  const char *forward;        // the option without which a variable does not reach other nodes
  const char *pack;           // options that fill one socket with ranks before the next
  const char *on_nodes;       // the option for only {nodes} of the job's nodes
  // Its options that take a value: for the number of ranks, for their binding, and those others
  // whose value might be mistaken for a program. With spaces between.
  const char *count_options, *bind_options, *word_options;
  const char *pair_options; // which take two
  struct {
    const char *sign, *option;
  } kept[3]; // options that a variable shows to have been given, and that must be given again

  // As a scheduler. These are the names of variables too.
  const char *job, *step;
  const char *job_nodes, *job_node_count;
  const char *inside;    // which is set on a job's nodes, and never on a login node
  const char *granted;   // CPUs on this node
  const char *job_cpus;  // the whole job's on each node, where `granted` is only a step's
  const char *node;      // this one's place in its step
  const char *host_file; // which lists each rank's host, where `granted` is only one rank's
  const char *enclosing; // which is set in a batch script that does not get `job`
  const char *step_gpus, *job_gpus; // lists of their numbers on this node
  const char *near_gpu;             // not a variable, but how to ask for the CPUs beside the GPU
  // The ways in which users write a job's id, with {VARIABLE} for its value. The first that has all
  // its values tells the job from every other.
  const char *ids;
  const char *array_id;               // the one by which its queue shows a task of an array
  const char *job_group, *step_group; // what stands before those ids in a cgroup's path
  const char *more_cpus;              // how to ask for them, in words
  const char *on_each_node; // starts one more task on each of the {nodes} nodes of job {job}

  const char *others; // more variables that are worth keeping, with spaces between
} Launcher;

extern const Launcher launchers[]; // ends with a NULL name

// What started a process with this environment as one of its tasks, or NULL.
const Launcher *launcher_of(const char *environment);
// The same, unless it is the shell of an interactive step: there, srun would wait for ever.
const Launcher *launcher_to_repeat(const char *environment);
// The scheduler in whose job it runs, or NULL.
const Launcher *scheduler_of(const char *environment);
// The same if it also runs on that job's nodes, rather than on a login node.
const Launcher *scheduler_around(const char *environment);
// The CPUs that its whole job has on this node, or 0 if no variable says.
int scheduler_job_cpus(const char *environment);
// The list of the GPUs that its step, or else its job, has on this node. Empty if no variable says.
Text scheduler_gpus(const char *environment);
// By the name of a process: the first whose command, or whose daemon, it is. Else NULL.
const Launcher *launcher_with_command(const char *name);
const Launcher *launcher_with_daemon(const char *name);

// Whether it is a command that has its work done on another node, or by a daemon.
bool is_remote_client(const char *name);

// The commands that would take this environment to where the present process cannot be reached:
// another node, a container, or a later time.
Text distant_commands(const char *environment);

// Whether a task with this environment has fellows on other nodes.
bool launcher_spans_nodes(const char *environment);
// "the ranks on other nodes (6 of 8)", or the nodes of its step or else of its job; or nothing.
Text launcher_elsewhere(const char *environment);

// Its MPI rank or Slurm task, or -1.
int launcher_rank(const char *environment);
// The ranks that its launcher has started on this node, or -1.
int launcher_local_ranks(const char *environment);

bool is_launcher_variable(const char *name);
// One of those that tell only which task it is, and nothing that a user would set.
bool is_launcher_bookkeeping(const char *name);
