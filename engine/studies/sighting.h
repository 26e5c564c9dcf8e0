// What the threads of one run were seen to do, and whether that is what its settings asked for.
#pragma once

#include "engine/plan/program/program.h"
#include "engine/snapshot/snapshot.h"

typedef struct {
  int working;      // threads on this node
  int existing;     // at most, in any look
  int processes;    // with a thread that works
  bool lasting;     // it rests on shares of time, and no threads are known to have been missed
  IdSet cpus;       // on which the working threads may run
  IdSet first_cpus; // the lowest of each one's mask
  bool pinned;      // each is held within one core
  const Launcher *launcher;
  int ranks, local_ranks; // as that has told them
  const char *libraries;  // NULL if they are unknown
} Sighting;

// Of the looks at a run. It begins as zeros.
typedef struct {
  Sighting telling, latest;
  double telling_weight, latest_weight, time;
} Sightings;

void sightings_add(Sightings *sightings, const Machine *machine, const Snapshot *look);

// From a run of the command as given.
void user_program_learn(UserProgram *program, const Sighting *given);

typedef enum { EFFECT_UNSEEN, EFFECT_SEEN, EFFECT_OTHER_COUNT, EFFECT_OTHER_CPUS } Effect;

Effect effect_of(const UserProgram *program, const Settings *settings, const Sighting *seen,
                 const Sighting *given);
