// Which scheduler's job a process belongs to, and which launcher started it.
#pragma once

#include "engine/launch/launchers.h"

// Its ids are interned.
typedef struct {
  const char *environment;   // NULL if it cannot be read
  const Launcher *scheduler; // NULL outside any job
  const char *job, *step;    // ids; the second may be NULL
  bool on_its_node;          // rather than, say, in salloc's shell on a login node
} Membership;

// Its environment goes into the pool, if there is one.
Membership membership_read(int pid, TextPool *pool);
// From a process's environment and its `cgroup` file. The second counts for more: anyone may read
// it, and a program cannot clear it or inherit a stale one.
Membership membership_of(const char *environment, const char *cgroups);
// Whether it is in a job as users write one: 4711, 4711.0, 4700_11, 4710+1, 4700[11], 4711.server.
bool membership_matches(const Membership *membership, const char *written);

// The process that started our rank and the others of this node, or 0.
int own_launcher_pid(void);
// Whether two environments are those of tasks that one launcher's command started.
bool same_launch(const char *environment, const char *other);

// The TCP ports on which a process listens, with spaces between. The caller frees them.
char *listening_ports(int pid);
