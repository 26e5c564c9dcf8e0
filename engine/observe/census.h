// Every process that can be seen, at one moment.
#pragma once

#include "engine/observe/proc.h"

typedef struct {
  int pid;
  unsigned user;
  Stat stat;
} Listed;

// By pid. Kernel threads, zombies and this process itself are left out.
typedef struct {
  int count;
  Listed *list;
  TextPool *environments; // keeps those that are read of them; or NULL, to intern them
} Census;

Census census_take(void);
// One entry of a census. False for a process that is gone, hidden or left out.
bool census_read(int pid, Listed *process);
const Listed *census_find(const Census *census, int pid);
// Whether /proc is mounted with hidepid, and we are not exempt.
bool census_is_partial(void);

// Interned. The number, for a user who has no name.
const char *user_name(unsigned user);
